// Declares 128 KiB of constant memory.
__constant__ int table[32768];
__global__ void look_up(int *x) { *x = table[*x]; }
