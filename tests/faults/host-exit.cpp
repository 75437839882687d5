// Calls cudaThreadExit, which CUDA 13 removed, in a host file.
#include <cuda_runtime_api.h>
void stop() { cudaThreadExit(); }
