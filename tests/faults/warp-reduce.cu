// Uses __reduce_add_sync, which needs 8.0.
__global__ void total(unsigned *x) { *x = __reduce_add_sync(~0u, x[threadIdx.x]); }
