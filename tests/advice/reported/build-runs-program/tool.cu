#include <cstdio>
#include <cuda.h>

__global__ void fill(int *p)
{
    *p = 1;
}

int main(int argc, char **)
{
    if (argc > 1)
        return cuInit(0);
    std::puts("usage: tool FILE");
}
