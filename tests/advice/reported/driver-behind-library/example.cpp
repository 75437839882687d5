bool has_context();

int main()
{
    return has_context();
}
