/* A results file split by kernel, so that each part can be read alone. Every part has the records of the
 * runs.
 */
#pragma once

#include <glib.h>

/* Whole lines. */
typedef struct {
    goffset start, end;
    size_t line; /* the number of the first */
} Extent;

typedef struct {
    guint cells, untried;
} RunCounts;

typedef struct {
    GPtrArray *parts; /* each an array of Extent */
    GArray *counts;   /* RunCounts: for each run, what the parts read so far held */
} FileParts;

/* A kernel has the same part in any file that is split into as many. Attempts and the base are in none. NULL
 * unless it is a regular file whose lines all start as archproof writes them. */
FileParts *file_parts_new(const char *path, guint count);
void file_parts_free(FileParts *parts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileParts, file_parts_free)
