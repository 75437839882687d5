/* What it would cost to build a selection, given what the cache holds. */
#pragma once

#include "matrix/selection.h"

typedef enum {
    SAMPLE_IN_DOUBT, /* files whose size and includes say too little */
    SAMPLE_ALWAYS,
    SAMPLE_NEVER,
} Sampling;

typedef struct {
    Sampling sampling;
    guint jobs;
    gboolean isolate;
    guint64 cache_limit;
    void (*notice)(const char *text);
} EstimateOptions;

typedef struct {
    double cpu_seconds, wall_seconds;
    const char *basis; /* of most of that time: "history", "sample" or "guess"; "cache" if there is none */
    guint cached;      /* units that need no compiler, and a project's kept builds */
    guint unknown;     /* a project's builds that are left out, since it has no history */
    gboolean at_least; /* the sample did not end in its time */
} Estimate;

/* A sample is built into the cache, where a run finds it. FALSE only if that is interrupted. */
gboolean estimate_selection(const Selection *selection, Host *host, const EstimateOptions *options,
                            Estimate *estimate, GError **error);
