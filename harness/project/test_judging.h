/* Holds what a test command says of its tests, and of itself, against its trace. */
#pragma once

#include "pretend/watch.h"
#include "results/results.h"
#include "suites/suite.h"

/* `tests` has a Cell for each of the suite's, and `whole` is the command's. `so_far` has the cells of the
 * same command on the real GPU, if this run was as another. `env` is the command's. Returns those of the
 * Cells, in that order, whose failure another process may have caused: see `judge_is_unsure`. */
GPtrArray *test_judging_amend(const Watch *watch, const Suite *suite, char *const *env, const Results *so_far,
                              const GPtrArray *tests, Cell *whole);
