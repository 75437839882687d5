/* The file that nvcc's -MD and -MMD write. nvcc makes it itself, from the line markers of all its passes. */
#pragma once

#include "matrix/unit.h"

/* `source` is spelled as in the call, and `texts` are the paths of what the passes preprocessed, in order.
 * FALSE if it cannot be written, or if nvcc might read a marker otherwise. */
gboolean dependencies_write(const LiveCall *call, const char *source, char *const *texts);
