// Misspells its own variable, on a line whose words belong to other causes.
__global__ void clear(int *count) { *cuont = sizeof "sm_80 redefinition of C++17 cudaMalloc"; }
