// Calls cuCtxCreate with the three arguments that it took before CUDA 13.
#include <cuda.h>
void start(CUcontext *context) { cuCtxCreate(context, 0, 0); }
