/* Device code that a program keeps in its own data and hands to the driver itself, as cuFFT does. Which of it
 * serves which GPU is the program's secret. */
#pragma once

#include "cuda/span.h"

/* A sentence on the first such code in an ELF file, or NULL. The caller frees it. */
char *hidden_code(Span file);
