// Uses a thread block cluster, which needs 9.0.
__global__ void __cluster_dims__(2, 1, 1) mark(int *x) { x[blockIdx.x] = 1; }
