// Includes the header of a library that no toolkit has.
#include <cutensornet.h>
