// Below sm_80, CUDA 12.0 makes a bfloat16 only of a float or a double, and an int fits both.
#include <cuda_bf16.h>
__global__ void fill(__nv_bfloat16 *out, int value)
{
    *out = __nv_bfloat16(value);
}
