// Lacks a semicolon.
__global__ void clear(int *x) { *x = 0 }
