/* How far a project's build has come: the CUDA files that nvcc has done with, against the last build's. */
#pragma once

#include "cache/cache.h"
#include "project/build_tree.h"

typedef struct {
    char *calls;
    Digest key;
    GHashTable *ended; /* a set of names in that log */
    guint last;        /* of the last build at this path that succeeded; 0 if none is known */
    gint64 looked;
} FileCount;

FileCount *file_count_new(const BuildTree *tree, Cache *cache);
void file_count_free(FileCount *count);

/* It may lag by a moment. */
guint file_count_done(FileCount *count);
/* For a build that has succeeded. */
void file_count_keep(FileCount *count, Cache *cache);
