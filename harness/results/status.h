/* Whether results pass, as `run` and `report` exit. */
#pragma once

#include "results/results.h"

/* As the merged run would exit. That of a run which was stopped is its cells', if it has any. */
Status results_status(const Results *results);

/* Whether a run had --require-gpu, and no cell passed. */
gboolean results_lack_required_gpu(const Results *results);
/* The values of `as` that --as named and for which no cell has a verdict. The list borrows them. */
GPtrArray *results_gpus_without_verdict(const Results *results);
/* Whether it failed where the failure may not be real, and no expectation accepts that. */
gboolean cell_is_in_doubt(const Cell *cell);
/* Whether it is a `(bench)` that could not be timed, and no rule accepts that. */
gboolean cell_lacks_timing(const Cell *cell);
guint results_count_doubts(const Results *results);
