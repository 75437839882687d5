/* What a `run` or `build` was asked for, apart from its cells, and how it tells of its progress. */
#pragma once

#include "session/progress.h"

enum { DEFAULT_LONG_TIMEOUT = 3600 }; /* of `build_timeout` and `test_timeout` */

typedef struct {
    gboolean execute;                       /* `run`, not `build` */
    const char *command;                    /* for the run record */
    const char *output, *bundle, *baseline; /* paths, or NULL */
    const char *against;                    /* a git revision, or NULL */
    const char *mirror;                     /* for that revision's own session: what stands for `/` */
    gboolean resume, isolate, require_gpu, timing, diagnose, fail_fast;
    gboolean time;    /* --time; a `bench` command needs only `timing` */
    double threshold; /* the slowdown that matters: 0.05 is 5% */
    double budget;    /* seconds from `pipeline_new`; 0 is none */
    guint jobs;
    double timeout, build_timeout; /* seconds for a cell's run, and for a compiler step */
    double test_timeout;           /* for a project's test command */
    guint64 cache_limit;
    void (*notice)(const char *text, gpointer data);
    void (*progress)(const Progress *progress, gpointer data);
    gpointer data;
} PipelineOptions;
