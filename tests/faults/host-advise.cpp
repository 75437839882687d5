// Calls cudaMemAdvise with a device number, as before CUDA 13, in a host file.
#include <cuda_runtime_api.h>
void advise(void *p) { cudaMemAdvise(p, 4, cudaMemAdviseSetReadMostly, 0); }
