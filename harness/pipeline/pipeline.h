/* The main job: build, run, record. */
#pragma once

#include "matrix/selection.h"
#include "results/results.h"
#include "session/options.h"

/* Checks all input before anything is compiled. The host must outlive the selection. */
Selection *selection_new(const SelectionOptions *wanted, Host *host, GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* Its project, in any shard; or NULL. */
const Project *selection_project(const Selection *selection);
/* Where the user's code is: the project's folder, or the first source's. NULL if there is none. The caller
 * frees it. */
char *selection_folder(const Selection *selection);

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
