/* Runs a project's test command on each platform, and records a cell for it and for each test. Runs go side
 * by side, each in a replica of the tree. A failure that the others may have caused is confirmed alone. */
#pragma once

#include "pipeline/logs.h"
#include "project/sources.h"

typedef struct {
    Cell cell; /* `(test)`, before it has a platform; `program` is a digest of all that the tests may read */
    const char *command;
    char *const *env;
    const TargetSet *targets; /* those that were built; NULL for whatever is installed */
    const BuildTree *tree;    /* likewise */
    const char *nvcc;         /* whose ptxas may assemble their PTX, or NULL */
    const GArray *rules;
    const Logs *logs;
    gboolean timed_later; /* the tree is to keep a checkpoint of how it was built */
} ProjectTests;

/* Takes back the toolchain's tests that were run, before the run was resumed, on another `program` than this
 * `(test)` has.
 */
gboolean project_tests_refresh(const Session *session, const Cell *test, GError **error);

/* Runs and records them, or records that nothing can run here. Once the run has stopped, it only leaves them
 * untried, and needs no tree. */
gboolean project_tests_run(const Session *session, const ProjectTests *tests, GError **error);
