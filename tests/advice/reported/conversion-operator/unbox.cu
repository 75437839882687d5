template <class T> struct plain {
    using type = T;
};
template <class T> struct plain<T &> {
    using type = T;
};
template <class T> using plain_t = typename plain<T>::type;
template <class T, class = void> struct box {
    template <class U> using as = T &;
    T value;
    operator T &()
    {
        return value;
    }
};
template <class T> using box_for = box<plain_t<T>>;
template <class T> typename box_for<T>::template as<T> unbox(box_for<T> &b)
{
    return b.operator typename box_for<T>::template as<T>();
}
int first(box<int> &b)
{
    return unbox<int>(b);
}
__global__ void fill(int *p)
{
    *p = 1;
}
