#include <cuda.h>

__global__ void fill(int *p)
{
    *p = 1;
}

bool has_context()
{
    CUcontext context = nullptr;
    return cuCtxGetCurrent(&context) == CUDA_SUCCESS && context;
}
