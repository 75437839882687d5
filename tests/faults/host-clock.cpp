// Reads cudaDeviceProp.memoryClockRate, which CUDA 13 removed, in a host file.
#include <cuda_runtime_api.h>
int clock_of(const cudaDeviceProp &p) { return p.memoryClockRate; }
