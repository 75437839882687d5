/* The options of `run`, `build` and `list`: those that select cells, and the rest, which `list` only accepts.
 */
#pragma once

#include "cli/cli.h"
#include "matrix/selection.h"
#include "pipeline/pipeline.h"

typedef struct {
    char *output, *bundle, *baseline, *against, *cache, *cache_size, *budget, *threshold;
    int jobs;
    double timeout, build_timeout, test_timeout;
    gboolean diagnose, resume, isolate, require_gpu, time, no_timing, fail_fast;
    GOptionEntry *entries;
} RunOptions;

/* Sets the defaults, and makes `entries`, which parse into this struct. */
void run_options_init(RunOptions *options);
void run_options_clear(RunOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

/* Checks the parsed values and fills in the pipeline's options, which borrow from them. */
gboolean run_options_apply(const RunOptions *options, PipelineOptions *pipeline, GError **error);

gboolean run_options_jobs(const RunOptions *options, guint *jobs, GError **error);

GOptionEntry run_options_cache_entry(char **folder);

/* Reads a percentage, as a share. NULL is the default. */
gboolean run_options_threshold(const char *text, double *threshold, GError **error);

/* Reads a size such as 500M or 20G. NULL is $ARCHPROOF_CACHE_SIZE, or else the default. */
gboolean run_options_cache_limit(const char *text, guint64 *limit, GError **error);

/* Parses the shared options, the inputs and the flags after `--`, along with the command's own tables, whose
 * list ends with NULL. */
gboolean selection_options_parse(SelectionOptions *wanted, const Command *command, char **argv,
                                 const GOptionEntry *const *tables, GError **error);
void selection_options_clear(SelectionOptions *wanted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SelectionOptions, selection_options_clear)
