// Passes 8 KiB of parameters, which needs CUDA 12.1 and 7.0.
struct Table { int at[2048]; };
__global__ void look_up(Table t, int *x) { *x = t.at[*x]; }
