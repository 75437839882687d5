/* Linkers do not get LIBRARY_PATH. NVIDIA's images set it for everyone, and it seldom holds anything they
 * want. */
#pragma once

#include "matrix/unit.h"

/* The first file in those folders that a link of one of the units might have taken from there, or NULL. */
char *library_path_find(const char *folders, const GPtrArray *units);
