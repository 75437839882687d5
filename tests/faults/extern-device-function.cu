// Calls a device function in another file, without -rdc.
extern __device__ int elsewhere();
__global__ void call(int *x) { *x = elsewhere(); }
