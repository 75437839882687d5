/* What the shim's events make of an outcome, natively and as another GPU. */
#include <stdio.h>

#include "check.h"
#include "run/shim_protocol.h"
#include "run/watch.h"

static const Gpu h100 = {"H100", "GPU-1", 90, 1};
static const Driver driver = {.cuda = 13000, .name = "580", .library = "/drivers/libcuda.so.1"};

static Watch *watch_as(const char *as)
{
    WatchSpec spec = {
        .platform = {&driver, &h100, as}, .folder = scratch("watch"), .cache = scratch("cache")};
    return watch_new(&spec, NULL);
}

static void tell(Watch *watch, const char *events)
{
    FILE *file = fopen(scratch("watch/" SHIM_EVENTS), "ae");
    g_assert_nonnull(file);
    g_assert_cmpint(fputs(events, file), >=, 0);
    g_assert_cmpint(fclose(file), ==, 0);
    watch_read(watch);
}

static Cell judge(const Watch *watch, WatchSubject subject, Outcome outcome)
{
    Cell cell = {.outcome = outcome, .ran_arch = 750, .check_can_fail = TRUE};
    if (outcome_is_failure(outcome))
        cell = (Cell){.outcome = outcome, .stage = STAGE_RUN, .diagnostic = "own words", .cuda_error = 1};
    cell.reason = outcome == OUTCOME_BUILT ? "skipped" : NULL;
    watch_judge(watch, subject, &cell);
    return cell;
}

static Cell judge_once(const char *as, WatchSubject subject, Outcome outcome, const char *events)
{
    g_autoptr(Watch) watch = watch_as(as);
    tell(watch, events);
    return judge(watch, subject, outcome);
}

#define PASSED OUTCOME_PASSED
#define WRONG OUTCOME_WRONG
#define IN_LIBRARIES "its work was all inside NVIDIA's libraries, which run natively"

static void test_no_verdict(void)
{
    static const struct {
        const char *as;
        WatchSubject subject;
        Outcome outcome;
        const char *events, *reason; /* with no reason, the outcome stands */
    } rows[] = {
        {NULL, WATCH_PROGRAM, PASSED, "Lk\n", NULL},
        {NULL, WATCH_PROGRAM, PASSED, "", "it launched no kernel"},
        {NULL, WATCH_PROGRAM, PASSED, "Larchproof_probe\n", "it launched no kernel"},
        {NULL, WATCH_PROGRAM, WRONG, "", NULL},
        {NULL, WATCH_PROGRAM, OUTCOME_BUILT, "X209 no image\nIhalf\n", "skipped"},
        {NULL, WATCH_COMMAND, PASSED, "Rk\n", "it launched no kernel"},
        {NULL, WATCH_ONE_TEST, PASSED, "", "it launched no kernel"},
        {NULL, WATCH_PROGRAM, PASSED, "Nlibcublas.so\n", NULL},
        {NULL, WATCH_PROGRAM, PASSED, "Tlibother.so\n", NULL},
        {"9.0", WATCH_PROGRAM, PASSED, "Nlibcublas.so\n", NULL},
        {"9.0", WATCH_KERNEL, PASSED, "", NULL},
        {"9.0", WATCH_LIBRARY_KERNEL, PASSED, "", NULL},
        {"7.5", WATCH_KERNEL, PASSED, "", "it launched no kernel"},
        {"7.5", WATCH_KERNEL, PASSED, "Lk\nRk\nF700 fault\n", NULL},
        {"7.5", WATCH_LIBRARY_KERNEL, PASSED, "Lk\n", IN_LIBRARIES},
        {"7.5", WATCH_PROGRAM, PASSED, "Nlibcublas.so\n", IN_LIBRARIES},
        {"7.5", WATCH_PROGRAM, WRONG, "Nlibcublas.so\n", IN_LIBRARIES},
        {"7.5", WATCH_PROGRAM, WRONG, "Nlibcublas.so\nLk\n", NULL},
        {"7.5", WATCH_COMMAND, WRONG, "Nlibcublas.so\nRk\n", NULL},
        {"7.5", WATCH_COMMAND, WRONG, "Nlibcublas.so\nOk\n", NULL},
        {"7.5", WATCH_COMMAND, WRONG, "Nlibcublas.so\nX209 no image\n", NULL},
        {"7.5", WATCH_PROGRAM, PASSED, "Tlibother.so\n",
         "its work was all in other people's code, which runs natively"},
        {"7.5", WATCH_PROGRAM, WRONG, "Tlibother.so\nNlibcublas.so\n", NULL},
        {"7.5", WATCH_PROGRAM, PASSED, "Lk\nIhalf\n", "half"},
        {"7.5", WATCH_PROGRAM, WRONG, "Lk\nDdoubt\nIhalf\n", "half"},
        {"7.5", WATCH_PROGRAM, WRONG, "Iarchproof_probe is half\n", "archproof_probe is half"},
        {"7.5", WATCH_PROGRAM, WRONG, "Lk\nDdoubt\n", "doubt"},
        {"7.5", WATCH_PROGRAM, PASSED, "Lk\nDdoubt\n", NULL},
        {"7.5", WATCH_PROGRAM, PASSED, "Ddoubt\n", "doubt"},
        {"7.5", WATCH_PROGRAM, OUTCOME_TIMEOUT, "Lk\n(\n)\n", NULL},
        {"7.5", WATCH_PROGRAM, OUTCOME_TIMEOUT, "Lk\n(\n)\n(\n",
         "it ended while its code was being assembled for the real GPU; try a longer --timeout"},
        {"7.5", WATCH_PROGRAM, PASSED, "(\nLk\n", NULL},
    };
    FOR_EACH_ROW (row, rows) {
        Cell cell = judge_once(row->as, row->subject, row->outcome, row->events);
        g_assert_cmpstr(cell.reason, ==, row->reason);
        assert_outcome(cell.outcome, row->reason ? OUTCOME_BUILT : row->outcome);
        if (row->reason && row->outcome != OUTCOME_BUILT)
            g_assert_false(cell.diagnostic || cell.stage || cell.cuda_error || cell.ran_arch ||
                           cell.check_can_fail);
    }
}

#define EXITED "\nthe program exited with status 0"

static void test_failures(void)
{
    static const struct {
        WatchSubject subject;
        Outcome given;
        const char *events;
        Outcome outcome;
        int cuda_error;
        const char *diagnostic;
    } rows[] = {
        {WATCH_PROGRAM, PASSED, "R_Z4fillPi, too large\n", WRONG, 0,
         "a launch was refused: fill, too large" EXITED},
        {WATCH_PROGRAM, PASSED, "Lk\nF719 trap\n", OUTCOME_CRASHED, 719, "the GPU faulted: trap" EXITED},
        {WATCH_PROGRAM, PASSED, "Rk\nF719 trap\n", OUTCOME_CRASHED, 719,
         "a launch was refused: k\nthe GPU faulted: trap" EXITED},
        {WATCH_PROGRAM, PASSED, "X209 no image\n", OUTCOME_NO_LOAD, 209, "no image" EXITED},
        {WATCH_PROGRAM, WRONG, "X209 no image\nOk is big\n", OUTCOME_NO_LOAD, 209,
         "no image\nover the limit of 7.5: k is big\nown words"},
        {WATCH_PROGRAM, WRONG, "Lk\nF719 trap\n", WRONG, 1, "the GPU faulted: trap\nown words"},
        {WATCH_PROGRAM, OUTCOME_TIMEOUT, "Rk\n", OUTCOME_TIMEOUT, 1, "a launch was refused: k\nown words"},
        {WATCH_COMMAND, WRONG, "X209 no image\n", WRONG, 1, "no image\nown words"},
    };
    FOR_EACH_ROW (row, rows) {
        Cell cell = judge_once("7.5", row->subject, row->given, row->events);
        assert_outcome(cell.outcome, row->outcome);
        g_assert_cmpint(cell.cuda_error, ==, row->cuda_error);
        g_assert_cmpint(cell.stage, ==, row->outcome == OUTCOME_NO_LOAD ? STAGE_LOAD : STAGE_RUN);
        g_assert_cmpstr(cell.diagnostic, ==, row->diagnostic);
        g_assert_null(cell.warnings);
    }
}

static void test_warnings_and_kernels(void)
{
    static const struct {
        const char *as;
        WatchSubject subject;
        const char *events, *warnings, *launched;
    } rows[] = {
        {NULL, WATCH_COMMAND, "Lz\nLa\nLz\nU5\nF719 trap\nRk\nOk\nX209 no image\n",
         "no image|over the limit of H100: k|a launch was refused: k|the GPU faulted: trap|a kernel was "
         "still running "
         "5 s after its process had finished, so a fault in it would not show",
         "a|z"},
        {NULL, WATCH_COMMAND, "X1 a\nX1 a\nX1 b\nX1 c\nX1 d\nX1 e\nX1 f\n", "a|b|c|d|e", ""},
        {NULL, WATCH_ONE_TEST, "Lk\nRk\n", "", ""},
        {"7.5", WATCH_KERNEL, "Lk\nRk\n", "a launch was refused: k", ""},
        {NULL, WATCH_PROGRAM, "Lk\nNb\nTc\n", "", "k"},
        {"7.5", WATCH_PROGRAM, "Lk\nNb\nNa\nTc\n",
         "NVIDIA's libraries ran natively, not as 7.5: a, b|other people's code ran natively, not as 7.5: c",
         "k"},
        {"7.5", WATCH_COMMAND, "Tc\n", "other people's code ran natively, not as 7.5: c", ""},
        {"7.5", WATCH_COMMAND, "Lk\nRk\nIhalf\n", "", ""},
        {"7.5", WATCH_COMMAND, "Rk\nDdoubt\n", "", ""},
        {"7.5", WATCH_COMMAND, "Rk\nNa\n", "", ""},
        {NULL, WATCH_COMMAND, "Lk\nRk\nIhalf\n", "a launch was refused: k", "k"},
        {"future", WATCH_PROGRAM, "Lk\n", "", "k"},
        {"13.1", WATCH_PROGRAM, "Lk\n", "that GPU's limits are unknown, so it had the real one's", "k"},
    };
    FOR_EACH_ROW (row, rows) {
        Cell cell = judge_once(row->as, row->subject, PASSED, row->events);
        g_assert_false(outcome_is_failure(cell.outcome) || cell.diagnostic);
        g_assert_cmpstr(joined(cell.warnings), ==, row->warnings);
        g_assert_cmpstr(joined(cell.launched), ==, row->launched);
    }
}

static void test_each_command_has_its_own_events(void)
{
    g_autoptr(Watch) watch = watch_as("7.5");
    tell(watch, "Lfirst\n(\n");
    tell(watch, "Lsecond\n");
    Cell cell = judge(watch, WATCH_COMMAND, WRONG);
    assert_outcome(cell.outcome, WRONG);
    g_assert_cmpstr(joined(cell.launched), ==, "second");

    files_remove(scratch("watch/" SHIM_EVENTS));
    watch_read(watch);
    g_assert_cmpstr(judge(watch, WATCH_COMMAND, WRONG).reason, ==,
                    "the record of its launches could not be written");
    g_autofree char *anew = NULL;
    g_assert_true(g_file_get_contents(scratch("watch/" SHIM_EVENTS), &anew, &(gsize){0}, NULL));
    tell(watch, "Lthird\n");
    g_assert_cmpstr(joined(judge(watch, WATCH_COMMAND, PASSED).launched), ==, "third");
}

/* The figures are those of the CUDA programming guide's table. */
static void test_limits(void)
{
    static const struct {
        const char *as;
        int arch, multiprocessors, shared_kib, threads_per_sm;
    } rows[] = {
        {NULL, 0, 0, 0, 0}, {"7.5", 75, 72, 64, 1024}, {"9.0", 90, 0, 227, 2048}, {"future", 130, 0, 0, 0}};
    FOR_EACH_ROW (row, rows) {
        scratch_write("watch/stale", "");
        g_autoptr(Watch) watch = watch_as(row->as);
        g_assert_false(g_file_test(scratch("watch/stale"), G_FILE_TEST_EXISTS));
        g_autofree ShimSettings *settings = NULL;
        g_assert_true(g_file_get_contents(scratch("watch/" SHIM_SETTINGS), (char **)&settings, NULL, NULL));
        g_assert_cmpint(settings->real_arch, ==, 90);
        g_assert_cmpstr(settings->archproof, ==, files_program());
        g_assert_cmpint(settings->as.arch, ==, row->arch);
        g_assert_cmpint(settings->as.multiprocessors, ==, row->multiprocessors);
        g_assert_cmpint(settings->as.shared_per_block, ==, (gint64)row->shared_kib * 1024);
        g_assert_cmpint(settings->as.threads_per_sm, ==, row->threads_per_sm);
    }
    g_assert_false(g_file_test(scratch("watch"), G_FILE_TEST_EXISTS));
}

static void test_no_folder(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_build_filename(scratch_write("file", ""), "watch", NULL);
    g_assert_null(watch_new(&(WatchSpec){.platform = {&driver, &h100, NULL}, .folder = folder}, &error));
    g_assert_error(error, ARCHPROOF_ERROR, STATUS_ENVIRONMENT);
}

int main(int argc, char **argv)
{
    check_init(&argc, &argv);
    g_test_add_func("/watch/no-verdict", test_no_verdict);
    g_test_add_func("/watch/failures", test_failures);
    g_test_add_func("/watch/warnings-and-kernels", test_warnings_and_kernels);
    g_test_add_func("/watch/each-command-has-its-own-events", test_each_command_has_its_own_events);
    g_test_add_func("/watch/limits", test_limits);
    g_test_add_func("/watch/no-folder", test_no_folder);
    return g_test_run();
}
