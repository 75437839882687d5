/* One run of a project's test command, on one platform.
 *
 *   test_run_new; the pool runs, and its tick calls test_run_tick; test_run_judge. */
#pragma once

#include "pipeline/project_tests.h"
#include "pretend/watch.h"
#include "project/shell.h"
#include "suites/suite.h"
#include "suites/tally.h"

typedef struct {
    const Session *session;
    const ProjectTests *tests;
    const Platform *platform;
    const BuildTree *tree; /* where it runs: the tests' own, or a replica; or NULL */
    char *scratch, *junit, *log, *inputs;
    GStrv env;
    Watch *watch;
    LockedFolder *caches;
    Shell *shell; /* NULL until the command starts */
    Tally tally;
    Cell whole; /* `(test)` */
    /* The rest are set by `test_run_judge`. */
    Suite *suite;
    GPtrArray *cells;  /* Cell, for each of the suite's tests */
    GPtrArray *unsure; /* those of the Cells, and `whole`, whose outcome may be the doing of another run */
} TestRun;

/* It takes the environment. A run of only some tests keeps no log. */
TestRun *test_run_new(const Session *session, const ProjectTests *tests, const Platform *platform,
                      const BuildTree *tree, GStrv env, gboolean keeps_log, GError **error);
void test_run_free(TestRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestRun, test_run_free)

/* Starts the command once its code is ready, and then watches over it. */
void test_run_tick(TestRun *run);
gboolean test_run_has_ended(const TestRun *run);

/* For one that has ended. As another GPU, the native run must have been recorded. */
gboolean test_run_judge(TestRun *run, GError **error);
/* A test may skip itself for what another run holds, such as a port. The first counts an ended run's skips by
 * name. The second adds a judged run's skips to `unsure`, unless all of so many runs have them. */
void test_run_count_skips(TestRun *run, GHashTable *skips);
void test_run_doubt_skips(TestRun *run, GHashTable *skips, guint runs);
/* Records a judged run's cells, which are then gone. */
void test_run_record(TestRun *run);
