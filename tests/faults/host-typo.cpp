// Misspells its own variable in a host file.
#include <cuda.h>
int twice(int current) { return 2 * curent; }
