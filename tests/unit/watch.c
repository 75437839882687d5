/* The shim's folder: its settings, and the reading of its trace. */
#include <stdio.h>
#include <xxhash.h>

#include "check.h"
#include "matrix/pretended.h"
#include "pretend/shim_protocol.h"
#include "pretend/watch.h"

static const Gpu h100 = {"H100", "GPU-1", 90, 1, NULL, FALSE};
static const Driver driver = {.cuda = 13000, .name = "580", .library = "/drivers/libcuda.so.1"};

static Watch *watch_as(const char *as)
{
    WatchSpec spec = {.platform = {&driver, &h100, as, product_of_arch(pretended_arch(as))},
                      .folder = scratch("watch"),
                      .cache = scratch("cache")};
    return watch_new(&spec, NULL);
}

static void append(const void *data, gsize size)
{
    FILE *file = fopen(scratch("watch/" SHIM_TRACE), "ae");
    g_assert_nonnull(file);
    g_assert_cmpuint(fwrite(data, 1, size, file), ==, size);
    g_assert_cmpint(fclose(file), ==, 0);
}

/* With no more than `most` of its bytes. Returns its whole size. */
static gsize append_launch(char kernel, gsize most)
{
    struct {
        TraceHeader header;
        char strings[8];
    } record = {{.magic = TRACE_MAGIC, .size = sizeof record, .process = 7, .type = TRACE_LAUNCH},
                {'t', 0, kernel, 0, 'f', 0, 'x', 0}};
    gsize unchecked = offsetof(TraceHeader, size);
    record.header.check = XXH32((char *)&record + unchecked, sizeof record - unchecked, 0);
    append(&record, MIN(most, sizeof record));
    return sizeof record;
}

static Cell judge(Watch *watch, Outcome outcome)
{
    watch_read(watch);
    Cell cell = {.outcome = outcome};
    Judged judged = watch_judged(watch, JUDGED_TEST);
    watch_judge(watch, &judged, &cell);
    return cell;
}

static void test_each_command_has_its_own_records(void)
{
    g_autoptr(Watch) watch = watch_as("7.5");
    append_launch('a', G_MAXSIZE);
    watch_read(watch);
    append_launch('b', G_MAXSIZE);
    g_assert_cmpstr(joined(judge(watch, OUTCOME_WRONG).launched), ==, "b");
    const TraceRecord *record = trace_find(watch_trace(watch)->records, TRACE_LAUNCH);
    g_autofree char *all =
        g_strdup_printf("%d %s %s %s", record->process->id, record->test, record->file, record->text);
    g_assert_cmpstr(all, ==, "7 t f x");

    files_remove(scratch("watch/" SHIM_TRACE));
    g_assert_cmpint(judge(watch, OUTCOME_WRONG).reason_code, ==, REASON_FAILED_IN_DOUBT);
    append_launch('c', G_MAXSIZE);
    g_assert_cmpstr(joined(judge(watch, OUTCOME_PASSED).launched), ==, "c");
}

static void test_a_cut_record_costs_no_other(void)
{
    g_autoptr(Watch) watch = watch_as(NULL);
    for (gsize kept = 0; kept < append_launch('a', G_MAXSIZE); kept++) {
        append_launch('x', kept);
        append_launch('b', G_MAXSIZE);
        append_launch('y', kept);
        g_assert_cmpstr(joined(judge(watch, OUTCOME_PASSED).launched), ==, "a|b");
    }
}

static void test_unknown_limits(void)
{
    static const char *const rows[][2] = {
        {"7.5", ""}, {"future", ""}, {"13.1", "that GPU's limits are unknown, so it had the real one's"}};
    FOR_EACH_ROW (row, rows) {
        g_autoptr(Watch) watch = watch_as((*row)[0]);
        g_assert_cmpstr(joined(judge(watch, OUTCOME_PASSED).warnings), ==, (*row)[1]);
    }
}

/* The figures are those of the CUDA programming guide's table. */
static void test_limits(void)
{
    static const struct {
        const char *as;
        int arch, multiprocessors, shared_kib, threads_per_sm;
    } rows[] = {
        {NULL, 0, 0, 0, 0}, {"7.5", 75, 40, 64, 1024}, {"9.0", 90, 132, 227, 2048}, {"future", 130, 0, 0, 0}};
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
    g_assert_null(
        watch_new(&(WatchSpec){.platform = {&driver, &h100, NULL, NULL}, .folder = folder}, &error));
    g_assert_error(error, ARCHPROOF_ERROR, STATUS_ENVIRONMENT);
}

int main(int argc, char **argv)
{
    check_init(&argc, &argv);
    g_test_add_func("/watch/each-command-has-its-own-records", test_each_command_has_its_own_records);
    g_test_add_func("/watch/a-cut-record-costs-no-other", test_a_cut_record_costs_no_other);
    g_test_add_func("/watch/unknown-limits", test_unknown_limits);
    g_test_add_func("/watch/limits", test_limits);
    g_test_add_func("/watch/no-folder", test_no_folder);
    return g_test_run();
}
