/* What changed between two releases: binaries, folders or packages. */
#pragma once

#include "compare/counterparts.h"
#include "compare/kernel_changes.h"
#include "inspect/inspection.h"

typedef enum {
    CHANGE_GPU_LOST,
    CHANGE_DRIVER_LOST,
    CHANGE_TO_JIT,
    CHANGE_GPU_GAINED,
    CHANGE_DRIVER_GAINED,
    CHANGE_TO_CUBIN,
    CHANGE_KERNEL,
    CHANGE_SIZE,
    CHANGE_COUNT
} ChangeKind;

/* One thing that happened to a file, on some GPUs. Strings are interned. */
typedef struct {
    ChangeKind kind;
    const char *file;
    const char *kernel; /* or NULL */
    const char *detail; /* "cubin -> no", "525 -> 575", "is now empty" */
    TargetSet *gpus;    /* empty for a change in size */
    gboolean fails;
    guint worse; /* Worse */
} ReleaseChange;

typedef struct {
    const Promise *promise; /* its GPUs, if it has any, are those that the gate covers */
    double threshold;
    guint fail_on; /* Worse */
} ReleaseOptions;

typedef struct {
    GPtrArray *changes; /* ReleaseChange, by kind */
    GPtrArray *notes;   /* sentences on files that came or went, and on what was not compared */
    TargetSet *gpus;    /* all that were compared */
    guint64 code_bytes[2], file_bytes[2]; /* old and new; the latter is 0 for a folder */
    guint failing;
} ReleaseComparison;

/* An old release with no device code to compare is STATUS_INPUT. */
ReleaseComparison *releases_compare(const char *old, const char *new, const ReleaseOptions *options,
                                    GError **error);
/* The same for the lists of Binary that two builds of a project recorded. It has no sizes or notes. */
ReleaseComparison *releases_compare_files(const GPtrArray *before, const GPtrArray *after,
                                          const ReleaseOptions *options);
void release_comparison_free(ReleaseComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReleaseComparison, release_comparison_free)
