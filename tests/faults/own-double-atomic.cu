// Defines atomicAdd for double with no guard, which clashes from 6.0.
__device__ double atomicAdd(double *p, double v) { return *p += v; }
__global__ void total(double *x) { atomicAdd(x, 1.0); }
