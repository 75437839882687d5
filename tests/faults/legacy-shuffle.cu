// Uses __shfl_down without a mask, which ends at 7.0.
__global__ void shift(int *x) { x[threadIdx.x] = __shfl_down(x[threadIdx.x], 1); }
