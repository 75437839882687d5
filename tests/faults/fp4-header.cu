// Includes cuda_fp4.h, which came with CUDA 12.8.
#include <cuda_fp4.h>
