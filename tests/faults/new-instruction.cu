// Uses a PTX instruction that is newer than CUDA 12.0.
__global__ void publish() { asm volatile("fence.proxy.tensormap::generic.release.gpu;"); }
