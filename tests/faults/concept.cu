// Uses a concept, which needs C++20.
template <typename T> concept Small = sizeof(T) <= 4;
template <Small T> __global__ void clear(T *x) { *x = 0; }
