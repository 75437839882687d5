/* What changed between two runs, or between the values of one axis in one run. */
#pragma once

#include "compare/pair.h"
#include "cuda/target.h"
#include "inspect/binary.h"
#include "results/results.h"

/* Pairs that are only counted, since nothing is to be said of them. */
typedef struct {
    guint cells, timed;
} AlikePairs;

typedef struct {
    double threshold;         /* 0.05 is 5% */
    const TargetSet *require; /* the GPUs that the gate covers, by arch; NULL for all */
    guint fail_on;            /* Worse */
    Conditions conditions;    /* for a project's shipped files */
    const char *against;      /* a sentence that names two commits, if they are the sides; or NULL */
    AlikePairs alike;         /* see thinning.h */
} CompareOptions;

/* Borrows the cells of its results. */
typedef struct {
    GArray *pairs;      /* Pair */
    GPtrArray *notes;   /* strings: what was not compared, and why */
    GPtrArray *shipped; /* see shipments.h; NULL if no files were compared */
    double threshold;
    guint fail_on;
    Axis across;         /* AXIS_COUNT between two runs */
    const char *base;    /* that axis's value in every `before` */
    const char *against; /* as in the options */
    guint common;        /* pairs with both cells */
    guint failing;
    guint timed_alike;   /* as in the options, whose other pairs are among `common` */
    guint untried;       /* cells that either side left untried */
    gboolean incomplete; /* a side was cut short or lacks a shard, or a new doubt is all that is wrong */
} Comparison;

/* With no cell in common, these are STATUS_INPUT. */
Comparison *compare_runs(const Results *before, const Results *after, const CompareOptions *options,
                         GError **error);
Comparison *compare_across(const Results *results, Axis axis, const char *base, const CompareOptions *options,
                           GError **error);

Status comparison_status(const Comparison *comparison);

void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
