// Uses a concept, which needs C++20, in a host file.
#include <cuda.h>
template <typename T> concept Small = sizeof(T) <= 4;
