// Uses cudaThreadSynchronize, which CUDA 13 removed.
void wait() { cudaThreadSynchronize(); }
