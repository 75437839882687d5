// Misspells a CUDA function.
void wait() { cudaDeviceSyncronize(); }
