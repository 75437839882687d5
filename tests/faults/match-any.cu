// Uses __match_any_sync, which needs 7.0.
__global__ void peers(unsigned *x) { x[threadIdx.x] = __match_any_sync(~0u, x[threadIdx.x]); }
