/* What the user asked for, and the units that it comes to. */
#pragma once

#include "matrix/headers.h"
#include "matrix/unit.h"

/* The command line's part. Lists are NULL when not given. */
typedef struct {
    GStrv inputs; /* a matrix file, sources or a project's folder */
    GStrv as, drivers;
    char *build, *test, *bench;
    GStrv copies, ships;
    GStrv configs, presets, defines;
    gboolean force_arch;
    TextList skip_statuses;
    GStrv databases, drop_flags;
    GStrv archs, toolkits, cubs, host_cxxs, stds, kernels;
    GStrv flags;    /* after `--` */
    char *fallback; /* the arch list that stands in for `native` without a GPU */
    char *root;
    gboolean link;
    guint shard, shard_count; /* from 1; 0 and 0 for the whole run */
    gboolean portable;        /* the default targets must not depend on this machine's GPUs */
} SelectionOptions;

typedef struct {
    GPtrArray *units;        /* Unit: this shard's */
    GPtrArray *other_shards; /* Unit */
    GArray *rules;           /* ExpectRule */
    TextList as, drivers;    /* as they were typed */
    TextList skip_statuses;  /* with which a program or the test command skips itself */
    guint cells;             /* of these units, before GPUs multiply them */
    Digest digest; /* of the whole selection and its sources: the same for every shard, on every host */
    const char *matrix_file; /* as in Run */
    const char *named_file;  /* the absolute path of a matrix file among the inputs, or NULL */
    guint entries_left_out;
    GPtrArray *dropped_flags;     /* strings: the globs of --drop-flag and `drop-flag:` */
    GPtrArray *notes;             /* strings that the user must be told */
    GPtrArray *relocatable_files; /* paths of the relocatable entries, selected or not */
    Headers *headers;             /* the sources and headers that have been read */
    GPtrArray *owned;             /* what the units point to */
} Selection;
