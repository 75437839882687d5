/* The main job: build, run, record. */
#pragma once

#include "matrix/selection.h"
#include "results/results.h"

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
    gboolean resume, isolate, require_gpu, timing, diagnose, fail_fast;
    double budget; /* seconds from `pipeline_new`; 0 is none */
    guint jobs;
    double timeout, build_timeout; /* seconds for a cell's run, and for a compiler step */
    double test_timeout;           /* for a project's test command */
    guint64 cache_limit;
    void (*notice)(const char *text, gpointer data);
    void (*progress)(const Progress *progress, gpointer data);
    gpointer data;
} PipelineOptions;

/* Checks all input before anything is compiled. The host must outlive the selection. */
Selection *selection_new(const SelectionOptions *wanted, Host *host, GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

typedef struct Pipeline Pipeline;

Pipeline *pipeline_new(Host *host, const PipelineOptions *options);
void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)

/* The inputs are bundles, or anything that `selection_new` takes. The pipeline owns the results. */
const Results *pipeline_run(Pipeline *pipeline, const SelectionOptions *wanted, GError **error);

/* NULL until the results file has been opened. */
const char *pipeline_results_path(const Pipeline *pipeline);

gboolean pipeline_takes_bundles(const SelectionOptions *wanted);

/* A list of Bundle, each cut down to the cells that the options select. */
GPtrArray *pipeline_load_bundles(Host *host, const SelectionOptions *wanted, GError **error);
