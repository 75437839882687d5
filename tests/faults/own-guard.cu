// Refuses old archs in its own words.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error "this needs Ampere"
#endif
__global__ void mark(int *x) { *x = 1; }
