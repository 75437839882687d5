// Includes a file of its own project that does not exist.
#include "settings.h"
