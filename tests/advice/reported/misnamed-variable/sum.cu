__global__ void sum(double *total, const double *x)
{
    atomicAdd(total, x[threadIdx.x]);
}
