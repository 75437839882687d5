/* What a project's test command comes to, from how it ended and what it wrote. */
#include <signal.h>
#include <sys/stat.h>

#include "check.h"
#include "project/test_verdict.h"

typedef struct {
    ChildEnd end;
    int code;
    const char *stopped;
    gboolean flooded;
} Ending;

/* "name outcome: words" for the whole and for each test. Interned. */
static const char *judge(Ending ending, const char *log)
{
    Shell shell = {.folder = (char *)scratch("copy"),
                   .log = (char *)scratch_write("log", log),
                   .stopped = (char *)ending.stopped,
                   .flooded = ending.flooded,
                   .result = {.end = ending.end, .code = ending.code}};
    BuildTree tree = {.folder = &(LockedFolder){.path = "/cache"},
                      .top = "/cache/copy",
                      .original = "/app",
                      .toolkit = "/cache/cuda"};
    Cell whole = cell_of("kernel=(test) host");
    g_autoptr(Suite) suite = verdict_read_suite(&shell, scratch("junit"));
    g_autoptr(GPtrArray) cells = verdict_of_tests(&shell, suite, &tree, NULL, &whole);
    g_ptr_array_insert(cells, 0, cell_copy(&whole));
    g_autoptr(GPtrArray) parts = words_new();
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        gboolean failed = outcome_is_failure(cell->outcome);
        g_assert_cmpint(cell->stage, ==, failed ? STAGE_RUN : STAGE_NONE);
        g_assert_null(failed ? cell->reason : cell->diagnostic);
        g_assert_cmpstr(cell->key[AXIS_TARGET], ==, "host");
        words_printf(parts, "%s %s: %s%s%s", cell->key[AXIS_KERNEL], outcome_name(cell->outcome),
                     cell->diagnostic ?: cell->reason ?: "", cell->warnings ? " + " : "", joined(cell->warnings));
    }
    return joined(words_strv(parts));
}

static void test_endings(void)
{
    static const struct {
        Ending ending;
        const char *log, *summary;
    } rows[] = {
        {{0}, "fine\n", "(test) passed: "},
        {{.code = 1},
         "/cache/copy/a.c: no\n",
         "(test) wrong: the test command exited with status 1\n/app/a.c: no"},
        {{.code = 128}, "", "(test) wrong: the test command exited with status 128\n"},
        {{.code = 128 + SIGHUP}, "", "(test) crashed: the test command exited with status 129\n"},
        {{.code = 128 + SIGSYS}, "", "(test) crashed: the test command exited with status 159\n"},
        {{.code = 160}, "", "(test) wrong: the test command exited with status 160\n"},
        {{.end = CHILD_SIGNALLED, .code = SIGABRT},
         "",
         "(test) crashed: the test command was killed by signal 6 (Aborted)\n"},
        {{.end = CHILD_TIMED_OUT, .stopped = "ran long"},
         "so far",
         "(test) timeout: archproof: error: the test command ran long, and was stopped; --test-timeout gives "
         "it "
         "longer\nso far"},
        {{.end = CHILD_TIMED_OUT, .stopped = "printed much", .flooded = TRUE},
         "1..1\nok",
         "(test) wrong: archproof: error: the test command printed much, and was stopped\n1..1\nok"},

        {{0},
         "1..2\nok a\nok b # SKIP",
         "(test) passed: |(test) a passed: |(test) b built: a test was skipped"},
        {{0}, "1..0 # no GPU", "(test) built: the suite ran no test"},
        {{0}, "1..1\nok a # SKIP", "(test) built: every test was skipped|(test) a built: a test was skipped"},
        {{.code = 2},
         "1..1\nok a # SKIP",
         "(test) wrong: the test command exited with status 2\n1..1\nok a # SKIP|(test) a built: a test was "
         "skipped"},
        {{0},
         "1..2\nok a\nnot ok b\n/cache/copy/b.c",
         "(test) wrong: 1 of 2 tests failed, and the test command exited with status 0|(test) a passed: "
         "|(test) b wrong: not ok b\n/app/b.c"},
        /* Some runners exit with the number of failures. */
        {{.code = 130},
         "1..1\nnot ok a",
         "(test) wrong: 1 of 1 tests failed, and the test command exited with status 130|(test) a wrong: not "
         "ok a"},
        {{0},
         "1..2",
         "(test) wrong: the test command exited with status 0, but its TAP plans 2 tests, and has 0"},
        {{.code = 1},
         "1..2",
         "(test) wrong: the test command exited with status 1\n1..2 + its TAP plans 2 tests, and has 0"},
        {{0},
         "1..2\nnot ok a",
         "(test) wrong: 1 of 1 tests failed, and the test command exited with status 0 + its TAP plans 2 "
         "tests, and "
         "has 1|(test) a wrong: not ok a"},
    };
    FOR_EACH_ROW (row, rows)
        g_assert_cmpstr(judge(row->ending, row->log), ==, row->summary);
}

static void test_junit_file(void)
{
    scratch_write("junit", "<s><testcase name='a'><error/></testcase></s>");
    g_assert_cmpstr(judge((Ending){0}, "1..1\nok tap"), ==,
                    "(test) wrong: 1 of 1 tests failed, and the test command exited with status 0"
                    "|(test) a crashed: the test failed");
}

/* As Catch2 3.4 writes a [!shouldfail] test that passed. */
static void test_catch2_should_fail(void)
{
    scratch_write("junit",
                  "<testsuite failures='0' hostname='tbd'><testcase name='a' status='run'/></testsuite>");
    assert_has(judge((Ending){0}, ""), "(test) a passed");
    assert_has(judge((Ending){.code = 1}, ""), "(test) a built: the command failed");
    scratch_write("junit", "<testsuite failures='0' hostname='ci'><testcase name='a'/></testsuite>");
    assert_has(judge((Ending){.code = 1}, ""), "(test) a passed");

    scratch_write("junit", "<testsuite failures='1' hostname='tbd'><testcase name='a' status='run'/>"
                           "<testcase name='b' status='run'><failure/></testcase></testsuite>");
    g_assert_true(files_make_folder(scratch("copy/build"), NULL));
    const char *program = scratch_write("copy/build/tests", "a [gpu][!shouldfail]");
    assert_has(judge((Ending){.code = 2}, ""), "(test) a passed");
    g_assert_cmpint(chmod(program, 0755), ==, 0);
    assert_has(judge((Ending){.code = 2}, ""), "(test) a built: the command failed");
}

/* As GoogleTest 1.10 reports them, with status 0. */
static void test_gtest_set_up(void)
{
    scratch_write("junit",
                  "<testsuites><testsuite name='Bad'><testcase name='A' classname='Bad'/></testsuite>"
                  "<testsuite name='Late'><testcase name='A' classname='Late'/></testsuite>"
                  "<testsuite name='Own'><testcase name='A' classname='Own'><failure/></testcase>"
                  "<testcase name='B' classname='Own'/></testsuite></testsuites>");
    const char *log =
        "[----------] 1 test from Bad\ng.cpp:2: Failure\nno device\n"
        "[ RUN      ] Bad.A\n[       OK ] Bad.A (0 ms)\n[----------] 1 test from Bad (0 ms total)\n\n"
        "[----------] 1 test from Late\n[ RUN      ] Late.A\nsaid[       OK ] Late.A (0 ms)\n"
        "g.cpp:4: Failure\nleak\n[----------] 1 test from Late (0 ms total)\n\n"
        "[----------] 2 tests from Own\n[ RUN      ] Own.A\ng.cpp:7: Failure\n[  FAILED  ] Own.A\n"
        "[ RUN      ] Own.B\n[       OK ] Own.B (0 ms)\n";
    g_assert_cmpstr(
        judge((Ending){0}, log), ==,
        "(test) wrong: 3 of 6 tests failed, and the test command exited with status 0"
        "|(test) Bad.A built: its suite's set-up failed|(test) Late.A passed: "
        "|(test) Own.A wrong: the test failed|(test) Own.B passed: "
        "|(test) Bad wrong: g.cpp:2: Failure\nno device|(test) Late wrong: g.cpp:4: Failure\nleak");
}

int main(int argc, char **argv)
{
    check_init(&argc, &argv);
    g_test_add_func("/verdict/endings", test_endings);
    g_test_add_func("/verdict/junit-file", test_junit_file);
    g_test_add_func("/verdict/catch2-should-fail", test_catch2_should_fail);
    g_test_add_func("/verdict/gtest-set-up", test_gtest_set_up);
    return g_test_run();
}
