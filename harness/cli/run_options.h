/* The options of `run` and `build` that do not select cells. `list` accepts them too. */
#pragma once

#include "cli/cli.h"
#include "pipeline/pipeline.h"

typedef struct {
    char *output, *bundle, *baseline, *cache, *cache_size;
    int jobs;
    double timeout, build_timeout;
    gboolean resume, isolate, require_gpu, no_timing;
    GOptionEntry *entries;
} RunOptions;

/* Sets the defaults, and makes `entries`, which parse into this struct. */
void run_options_init(RunOptions *options);
void run_options_clear(RunOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

/* Checks the parsed values and fills in the pipeline's options, which borrow from them. */
gboolean run_options_apply(const RunOptions *options, PipelineOptions *pipeline, GError **error);

GOptionEntry run_options_cache_entry(char **folder);

/* Reads a size such as 500M or 20G. NULL is $ARCHPROOF_CACHE_SIZE, or else the default. */
gboolean run_options_cache_limit(const char *text, guint64 *limit, GError **error);
