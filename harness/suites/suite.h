/* The tests of a project's suite, as its JUnit files or its TAP tell them. */
#pragma once

#include "results/cell.h"

enum { SUITE_DETAIL_LIMIT = 4096 }; /* bytes */

/* What a JUnit writer says that can tie a test to a process or to a time. TAP says none of it. Strings are
 * interned, as written, and NULL if absent. */
typedef struct {
    const char *report;       /* the path of the JUnit file */
    const char *group;        /* the name of the <testsuite> */
    const char *class, *name; /* CTest gives the name as the class too */
    const char *file;         /* the test's source */
    gint64 start;             /* microseconds since 1970, or 0 */
    gint64 start_step;        /* what `start` is rounded down to: GoogleTest 1.10 gives whole seconds */
    gint64 duration;          /* microseconds; 0 if absent */
    gboolean is_catch2;
} SuiteOrigin;

typedef struct {
    const char *name;   /* interned, and like no other of the suite's */
    Outcome outcome;    /* passed, wrong, crashed, timeout, or built if it has no verdict */
    const char *reason; /* static: why it is built. NULL if it was skipped, or is known to fail */
    char *detail;       /* the writer's words on why it failed or was skipped; may be empty */
    SuiteOrigin origin;
} SuiteTest;

typedef struct {
    GArray *tests; /* SuiteTest */
    GHashTable *names;
    gboolean reported; /* there was JUnit or TAP, though perhaps of no test */
    char *fault; /* why the run failed whatever its tests say, as "its TAP ends without a plan"; or NULL */
} Suite;

/* Ends the name of the JUnit file that pytest writes unasked, which serves if nothing else tells the tests.
 */
#define SUITE_UNASKED ".pytest.xml"

/* From `junit`, a file or a folder that need not exist, and from all that the command printed. */
Suite *suite_read(const char *junit, const char *output, gsize size);
void suite_free(Suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)

guint suite_count_failures(const Suite *suite);

/* For a command that exited with an error. Takes back the passes that may hide a failure, as far as the
 * report and the programs in `folder` tell. */
void suite_doubt_passes(Suite *suite, const char *folder);

/* For the readers. The test that `suite_add` returns moves at the next call. The first fault stays. */
Suite *suite_new(void);
SuiteTest *suite_add(Suite *suite, const char *name, Outcome outcome, const char *detail);
void suite_fault(Suite *suite, const char *format, ...) G_GNUC_PRINTF(2, 3);
