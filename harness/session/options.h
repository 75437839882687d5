/* What a `run` or `build` was asked for, apart from its cells, and how it tells of its progress. */
#pragma once

#include <glib.h>

typedef struct {
    const char *phase; /* "building" or "running" */
    guint done, total;
    guint unexpected;    /* in all phases so far */
    double share;        /* of this phase's time, from 0 to 1 */
    const char *counted; /* what `done` and `total` count: "cells", "toolchains" */
    gint64 deadline;     /* of the budget, by `g_get_monotonic_time`; G_MAXINT64 if there is none */
} Progress;

typedef struct {
    gboolean execute;                       /* `run`, not `build` */
    const char *command;                    /* for the run record */
    const char *output, *bundle, *baseline; /* paths, or NULL */
    const char *against;                    /* a git revision, or NULL */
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
