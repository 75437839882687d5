// Defines float2 again in a host file.
#include <vector_types.h>
struct float2 { float x, y; };
