/* Several results files as one whole. */
#pragma once

#include "results/file_parts.h"
#include "results/results.h"

/* Reads and merges files, and notes the shards that are absent. Shards of different selections are
 * STATUS_INPUT. Causes are as they were stored; `causes_load` works them out again. */
Results *results_load(char *const *paths, GError **error);
/* The same for one part of one file. */
Results *results_load_part(const char *path, FileParts *parts, guint part, GError **error);
