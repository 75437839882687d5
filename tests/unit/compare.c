/* The comparison of results: which cells pair up, what counts as worse, and for which GPUs. */
#include "compare/compare.h"
#include "check.h"
#include "cuda/dialect.h"

#define ALL_WORSE (WORSE_BLOCK | WORSE_SPILLS | WORSE_SIZE)

/* A word for each pair, with `!` if it fails the gate; or the error. Interned. */
static const char *summary_of(const Comparison *comparison, const GError *error)
{
    static const char *const supports[] = {"same", "lost", "gained", "new-failure"};
    static const char *const speeds[] = {"", "", "+slower", "+faster"};
    if (!comparison) {
        g_assert_error(error, ARCHPROOF_ERROR, STATUS_INPUT);
        return text_intern(error->message);
    }
    g_autoptr(GPtrArray) words = words_new();
    guint failing = 0, common = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        words_printf(words, "%s%s%s%s%s%s%s%s", pair->value ?: "", pair->value ? ":" : "",
                     supports[pair->support], speeds[pair->shift.speed],
                     pair->worse & WORSE_BLOCK ? "+block" : "", pair->worse & WORSE_SPILLS ? "+spills" : "",
                     pair->worse & WORSE_SIZE ? "+size" : "", pair->fails ? "!" : "");
        failing += pair->fails != FALSE;
        common += pair->before && pair->after;
    }
    g_assert_cmpuint(comparison->failing, ==, failing);
    g_assert_cmpuint(comparison->common, ==, common);
    g_assert_cmpint(comparison_status(comparison), ==, failing ? STATUS_UNEXPECTED : STATUS_OK);
    g_autofree char *text = words_join(" ", words);
    return text_intern(text);
}

typedef struct {
    const char *before, *after, *summary;
    const char *require, *notes; /* the notes are checked unless NULL */
} Row;

static void check(const Row *row)
{
    g_autoptr(Results) before = results_of(row->before), after = results_of(row->after);
    g_autoptr(ArchList) require = row->require ? arch_list_parse(row->require, NULL, NULL) : NULL;
    CompareOptions options = {0.05, require ? require->targets : NULL, .fail_on = ALL_WORSE};
    g_autoptr(GError) error = NULL;
    g_autoptr(Comparison) comparison = compare_runs(before, after, &options, &error);
    g_assert_cmpstr(summary_of(comparison, error), ==, row->summary);
    if (row->notes)
        g_assert_cmpstr(joined(words_strv(comparison->notes)), ==, row->notes);
}

#define ROW(old, new, ...)                                                                                   \
    {                                                                                                        \
        .before = (old), .after = (new), .summary = __VA_ARGS__                                              \
    }
#define OTHER_GPU "no-load cause=no-image expected=no-load"
#define NOTHING_IN_COMMON                                                                                    \
    "there is no cell in common: cells match on kernel, toolkit, cub, host_cxx, std, flags, target, gpu, "   \
    "as and product"

static void test_support(void)
{
    static const Row rows[] = {
        ROW("built", "H100 passed", "gained"),
        ROW("built", "H100 passed as=9.0", "gained"),
        ROW("H100 passed", "A100 passed; H100 passed", "same gained"),
        ROW("A100 passed; H100 passed", "H100 passed", "lost! same"),
        ROW("A100 passed; H100 passed", "build-failed", "lost! lost!"),
        ROW("built", "A100 " OTHER_GPU "; H100 passed", "same gained"),
        ROW("A100 " OTHER_GPU "; H100 passed", "H100 passed", "same"),
        ROW("sm_80 H100 " OTHER_GPU "; built", "built", "lost! same"),
        ROW("built", "H100 no-load cause=ptx-too-new", "same"),
        ROW("built", "H100 no-load cause=driver-too-old", "same"),
        ROW("built", "H100 no-load cause=library-missing", "lost!"),
        ROW("built", "H100 wrong cause=no-image", "lost!"),
        ROW("H100 passed as=9.0; H100 passed", "H100 passed", "same lost!"),
        ROW("sm_80 build-failed; built", "built", "same"),
        ROW("build-failed expected=build-failed", "H100 wrong", "new-failure!"),
        ROW("build-failed expected=build-failed", "bad-ptx", "same"),
        ROW("build-failed", "H100 wrong", "same"),
        ROW("H100 wrong expected=wrong", "H100 crashed expected=crashed", "same"),
        ROW("built", "built expected=build-failed", "same"),
        ROW("H100 wrong; H200 passed", "build-failed; H100 wrong; H200 passed", "same same lost!"),
        ROW("A100 passed; H100 wrong", "build-failed; A100 passed; H100 wrong", "same same lost!"),
        ROW("H100 passed", "H100 passed; build-failed expected=build-failed", "same lost!"),
        ROW("toolkit=12.9.41; toolkit=12.9.86 build-failed", "toolkit=12.9.41; toolkit=12.9.86 build-failed",
            "same same"),
        ROW("H100 passed; H100 wrong driver=580", "H100 passed driver=590", "same gained"),
        ROW("H100 passed driver=575; H100 wrong driver=580", "H100 passed", "same gained"),
        ROW("H100 passed driver=580.1", "H100 wrong driver=575.1; H100 passed driver=580.2",
            "same new-failure!"),
        ROW("H100 wrong driver=580.1; H100 passed driver=580.2",
            "H100 wrong driver=580.1; H100 passed driver=580.2", "same same"),
        ROW("H100 passed driver=575; H100 passed driver=580", "H100 passed driver=580", "lost! same"),
        ROW("built", "toolkit=13.0.88",
            NOTHING_IN_COMMON "; where the runs differ in one of those, join the files and use --across"),
        ROW("", "",
            NOTHING_IN_COMMON "; where the runs differ in one of those, join the files and use --across"),
    };
    FOR_EACH_ROW (row, rows)
        check(row);
}

#define KERNEL(members) "build.image_bytes=100 build.kernels=[{\"name\":\"k\"" members "}] "
#define USES(registers) KERNEL(",\"registers\":" #registers) "build.registers=" #registers " "
#define EMPTY KERNEL(",\"body\":\"empty\"")
#define BY_FILE "Cells compared by file, since one side does not list its kernels: 1."

static void test_figures(void)
{
    static const Row rows[] = {
        ROW(USES(64), USES(65), "same+block!", .notes = ""),
        ROW(USES(65), USES(64), "same"),
        ROW(USES(64), USES(64) "build.registers=200", "same"),
        ROW(USES(64), "build.image_bytes=100 build.registers=65", "same+block!", .notes = BY_FILE),
        ROW("build.image_bytes=100 build.registers=32", USES(64), "same", .notes = BY_FILE),
        ROW("build.registers=64", "build.registers=65", "same+block!", .notes = ""),
        ROW("built", "build.registers=200 build.spill_bytes=8 build.image_bytes=9", "same"),
        ROW(USES(64), "built", "same", .notes = ""),
        ROW("built", USES(64), "same", .notes = ""),
        ROW(USES(64), USES(64) "build.spill_bytes=8", "same+spills!"),
        ROW(USES(64) "build.spill_bytes=4", USES(64) "build.spill_bytes=8", "same"),
        ROW("build.image_bytes=1000", "build.image_bytes=1049", "same"),
        ROW("build.image_bytes=1000", "build.image_bytes=1051", "same+size!"),
        ROW(USES(64), EMPTY, "lost!"),
        ROW(EMPTY, USES(200), "same"),
    };
    FOR_EACH_ROW (row, rows)
        check(row);
}

#define TAKES(ms) "H100 passed timing.processes=3 timing.median_ms=" #ms " "
#define BUSY "Cells timed while the GPU had other work: 1."

static void test_speed_and_notes(void)
{
    static const Row rows[] = {
        ROW(TAKES(1), TAKES(1), "same", .notes = ""),
        ROW(TAKES(1), TAKES(2), "same+slower!", .notes = ""),
        ROW(TAKES(1) "as=9.0", TAKES(2) "as=9.0", "same", .notes = ""),
        ROW(TAKES(1), TAKES(2) "first_outcome=wrong", "lost!", .notes = ""),
        ROW(TAKES(1) "first_outcome=wrong", TAKES(2), "gained", .notes = ""),
        ROW(TAKES(1), TAKES(1.1) "timing.noise=0.1", "same",
            .notes = "Cells that look slower than the threshold, but within their noise: 1."),
        ROW(TAKES(0.5), "H100 passed", "same",
            .notes = "Cells that are no longer timed, so their speed is not compared: 1."),
        ROW("H100 passed", TAKES(1) "timing.gpu_busy=true", "same", .notes = ""),
        ROW("H100 passed", "H100 passed", "same", .notes = ""),
        ROW(TAKES(1), TAKES(0.5) "timing.gpu_busy=true", "same+faster", .notes = BUSY),
        ROW(TAKES(1) "timing.gpu_busy=true", TAKES(1), "same", .notes = BUSY),
        ROW(TAKES(1), "built", "lost!", .notes = ""),
        ROW("built", "build-failed", "lost!", .notes = ""),
        ROW("build-failed", "build-failed", "same",
            .notes = "The new run is no worse, but it has unexpected outcomes of its own; see `archproof "
                     "report`."),
    };
    FOR_EACH_ROW (row, rows)
        check(row);
}

static void test_require(void)
{
    static const Row rows[] = {
        ROW("host", "host build-failed", "lost!", "sm_75", ""),
        ROW("host; sm_75", "host build-failed; sm_75", "lost! same", "sm_75"),
        ROW("sm_80; sm_86", "sm_80; sm_86 build-failed", "same lost!", "sm_86"),
        ROW("sm_80; sm_86", "sm_80 build-failed; sm_86", "lost same", "sm_86"),
        ROW("sm_80; sm_86", "sm_80 build-failed; sm_86 build-failed", "lost! lost!", "sm_89"),
        ROW("sm_80; sm_90", "sm_80 build-failed; sm_90", "lost! same", "sm_86"),
        ROW("sm_75; sm_86", "sm_75 build-failed; sm_86", "lost same", "sm_86"),
        ROW("sm_80; kernel=z sm_80", "kernel=z sm_80", "lost! same", "sm_86"),
        ROW("sm_80", "sm_80; sm_90 build-failed", "same new-failure!", "sm_80 sm_90"),
        ROW("sm_80", "sm_80; sm_90 build-failed", "same new-failure", "sm_80"),
        ROW("compute_80", "compute_80 H100 wrong", "lost!", "sm_90"),
        ROW("compute_80", "compute_80 H100 wrong", "lost", "sm_80"),
        ROW("compute_80 H100 passed", "compute_80", "lost!", "sm_90"),
        ROW("compute_80 H100 passed", "compute_80", "lost", "sm_80"),
        /* Worse figures count where the GPU loads that image, or the image is made for it. */
        ROW("sm_80 " USES(64) "; sm_86", "sm_80 " USES(99) "; sm_86", "same+block same", "sm_89"),
        ROW("sm_80 " USES(64) "; sm_86", "sm_80 " USES(99) "; sm_86 build-failed", "same+block! lost",
            "sm_89"),
        ROW("sm_80; compute_80 " USES(64), "sm_80; compute_80 " EMPTY, "same lost!", "sm_80"),
        ROW("sm_80", "sm_80", "same", "sm_70 compute_70 sm_75 sm_80",
            "No target compared suits the required GPU 7.0.|No target compared suits the required GPU 7.5."),
        ROW("sm_80; sm_90", "sm_80; sm_90", "same same", "sm_80 sm_100",
            "No target compared suits the required GPU 10.0."),
        ROW("sm_80", "sm_80; sm_90", "no target compared suits any GPU in --require", "sm_90"),
    };
    FOR_EACH_ROW (row, rows)
        check(row);
}

static void test_across(void)
{
    static const struct {
        Axis axis;
        const char *base, *cells, *summary, *notes;
    } rows[] = {
        {AXIS_TOOLKIT, "12.9", "toolkit=12.4 build-failed; built; toolkit=13.0 host_cxx=gcc-14",
         "12.4:lost! 13.0:same", ""},
        {AXIS_TOOLKIT, "12.9", "built; toolkit=13.0; toolkit=13.0 host_cxx=gcc-14 build-failed",
         "13.0:same 13.0:new-failure!", ""},
        {AXIS_TOOLKIT, "12.9", "sm_70; built; toolkit=13.0", "13.0:lost! 13.0:same", ""},
        {AXIS_TOOLKIT, "12.9",
         "H100 passed driver=575; H100 passed driver=580; toolkit=13.0 H100 passed driver=580",
         "13.0:lost! 13.0:same", ""},
        {AXIS_TOOLKIT, "12.9", "A100 passed driver=575; toolkit=13.0 A100 passed", "13.0:same", ""},
        {AXIS_STD, "17", "std=17; std=20 host_cxx=gcc-14", NOTHING_IN_COMMON ", except for the axis compared",
         NULL},
        {AXIS_TARGET, "sm_80", "sm_80; sm_90 build-failed; kernel=a sm_80; kernel=b sm_90", "sm_90:lost!",
         ""},
        {AXIS_DRIVER, "575", "H100 passed driver=575; H100 wrong driver=580", "580:lost!", ""},
        {AXIS_GPU, "H100", "sm_70; " TAKES(1) "; " TAKES(2) "H200", "H200:same",
         "Times from different GPU models are never compared."},
        {AXIS_GPU, "H100", "built", "--across gpu needs two values of it, and the results have none", NULL},
        {AXIS_GPU, "H100", "", "--across gpu needs two values of it, and the results have none", NULL},
        {AXIS_GPU, "H100", "H100 passed", "--across gpu needs two values of it, and the results have `H100`",
         NULL},
        {AXIS_GPU, "T4", "H100 passed; H200 passed",
         "--base `T4` matches no gpu in the results, which have `H100`, `H200`", NULL},
    };
    FOR_EACH_ROW (row, rows) {
        g_autoptr(Results) results = results_of(row->cells);
        g_autoptr(GError) error = NULL;
        g_autoptr(Comparison) comparison =
            compare_across(results, row->axis, row->base, &(CompareOptions){.threshold = 0.05}, &error);
        g_assert_cmpstr(summary_of(comparison, error), ==, row->summary);
        if (comparison) {
            g_assert_cmpstr(joined(words_strv(comparison->notes)), ==, row->notes);
            g_assert_true(g_str_has_prefix(comparison->base, row->base));
        }
    }
}

static void test_incomplete_results(void)
{
    g_autoptr(Results) whole = results_of("built"), part = results_of("built; sm_80");
    words_add(part->missing, "shard 2/2", NULL);
    Run *run = run_new();
    text_list_add(&run->unchecked, "Not all was checked.");
    g_ptr_array_add(part->runs, run);
    const CompareOptions options = {0};
    g_autoptr(Comparison) old = compare_runs(part, whole, &options, NULL),
                          new = compare_runs(whole, part, &options, NULL);
    g_autoptr(Comparison) across = compare_across(part, AXIS_TARGET, "sm_80", &options, NULL);
    g_assert_cmpstr(joined(words_strv(old->notes)), ==, "The old run lacks shard 2/2.|Not all was checked.");
    g_assert_cmpstr(old->notes->pdata[1], ==, new->notes->pdata[1]);
    g_assert_cmpstr(new->notes->pdata[0], ==, "The new run lacks shard 2/2.");
    g_assert_cmpstr(across->notes->pdata[0], ==, "The run lacks shard 2/2.");
    const Comparison *const all[] = {old, new, across};
    FOR_EACH_ROW (comparison, all)
        g_assert_cmpint(comparison_status(*comparison), ==, STATUS_ENVIRONMENT);
}

/* Up to three kernels in order of name, each as name, body, registers, shared bytes, spills and bound. */
#define K(name, ...)                                                                                         \
    {                                                                                                        \
        name, .body = __VA_ARGS__                                                                            \
    }
#define WORKS PTX_BODY_WORKS

static void test_kernels(void)
{
    static const struct {
        KernelFigures before[4], after[4];
        guint worse;
        const char *changes;
    } rows[] = {
        {{K("a", WORKS, 32), K("c", WORKS, 32)},
         {K("b", WORKS, 99), K("c", WORKS, 32), K("d", WORKS, 9)},
         0,
         ""},
        {{K("a", WORKS, 32)}, {K("a", WORKS, 40)}, 0, "a: registers 32 -> 40"},
        {{K("a", WORKS, 64)},
         {K("a", WORKS, 72)},
         WORSE_BLOCK,
         "a: registers 64 -> 72, largest block 1024 -> 896"},
        {{K("a", WORKS, 32)}, {K("a", WORKS, 32, 0, 0, 256)}, WORSE_BLOCK, "a: largest block 1024 -> 256"},
        {{K("a", WORKS, 32)}, {K("a", WORKS, 32, 16)}, 0, "a: shared bytes 0 -> 16"},
        {{K("a", WORKS, 32)}, {K("a", WORKS, 32, 0, 8)}, WORSE_SPILLS, "a: spills 0 -> 8"},
        {{K("a", WORKS, 32, 0, 4)}, {K("a", WORKS, 32, 0, 8)}, 0, "a: spills 4 -> 8"},
        {{K("a", WORKS, 32)}, {K("a", WORKS)}, 0, ""},
        {{K("a", WORKS)}, {K("a", WORKS, 32, 0, 8)}, 0, ""},
        {{K("a", WORKS, 32)}, {K("a", PTX_BODY_EMPTY, 4)}, WORSE_EMPTIED, "a: is now empty"},
        {{K("a", WORKS)}, {K("a", PTX_BODY_TRAPS)}, WORSE_EMPTIED, "a: now only traps"},
        {{K("a", PTX_BODY_EMPTY)}, {K("a", PTX_BODY_TRAPS)}, 0, ""},
        {{K("a", PTX_BODY_EMPTY, 4)}, {K("a", WORKS, 200, 0, 8)}, 0, "a: now has a body"},
        /* New parameters leave a kernel what it was. New template arguments do so only for CUB and Thrust. */
        {{K("a(int)", WORKS, 8), K("b", WORKS, 8)},
         {K("a(long)", WORKS, 9), K("b", WORKS, 9)},
         0,
         "a(long): registers 8 -> 9|b: registers 8 -> 9"},
        {{K("a<int>", WORKS, 8)}, {K("a<long>", WORKS, 9)}, 0, ""},
        {{K("cub::Scan<1>", WORKS, 8)},
         {K("cub::detail::Scan<2>", WORKS, 9)},
         0,
         "cub::detail::Scan<2>: registers 8 -> 9"},
        {{K("thrust::fill<1>", WORKS, 8)},
         {K("cub::fill<2>", WORKS, 9)},
         0,
         "cub::fill<2>: registers 8 -> 9"},
        {{K("cub::Scan<1>", WORKS, 8)}, {K("cub::Span<1>", WORKS, 9)}, 0, ""},
        {{K("cub::S<1>", WORKS, 8)}, {K("cub::S<2>", WORKS, 9), K("cub::S<3>", WORKS, 9)}, 0, ""},
        {{K("cub::S<1>", WORKS, 99), K("cub::S<2>", WORKS, 8), K("cub::S<3>", WORKS, 30)},
         {K("cub::S<4>", WORKS, 31), K("cub::S<5>", WORKS, 99), K("cub::S<6>", WORKS, 8)},
         0,
         "cub::S<4>: registers 30 -> 31"},
        {{K("cub::S<1>", WORKS, 8, 4), K("cub::S<2>", WORKS, 8)},
         {K("cub::S<3>", WORKS, 8), K("cub::S<4>", WORKS, 8, 4)},
         0,
         ""},
        {{K("cub::S<1>", PTX_BODY_EMPTY), K("cub::S<2>", WORKS)},
         {K("cub::S<3>", WORKS), K("cub::S<4>", PTX_BODY_EMPTY)},
         0,
         ""},
    };
    FOR_EACH_ROW (row, rows) {
        g_autoptr(GArray) changes = kernel_changes(row->before, 90, row->after, 90);
        g_autoptr(GPtrArray) parts = words_new();
        guint worse = 0;
        for (guint i = 0; i < changes->len; i++) {
            const KernelChange *change = &g_array_index(changes, KernelChange, i);
            g_autofree char *text = kernel_change_describe(change, "spills");
            words_printf(parts, "%s: %s", change->after->name, text);
            worse |= change->worse;
        }
        g_assert_cmpstr(joined(words_strv(parts)), ==, row->changes);
        g_assert_cmpuint(worse, ==, row->worse);
    }
    /* A block of 5.3 has half the registers. */
    g_autoptr(GArray) changes = kernel_changes(rows[2].before, 52, rows[2].before, 53);
    g_assert_cmpuint(changes->len, ==, 1);
    g_assert_cmpint(g_array_index(changes, KernelChange, 0).block_after, ==, 512);
}

static void test_fail_on(void)
{
    static const struct {
        const char *list;
        guint worse; /* 0 if it is refused */
    } rows[] = {{"spills", WORSE_SPILLS},
                {",Size; block-size ", WORSE_SIZE | WORSE_BLOCK},
                {"", 0},
                {",", 0},
                {"size,x", 0}};
    FOR_EACH_ROW (row, rows) {
        guint worse = WORSE_EMPTIED;
        g_autoptr(GError) error = NULL;
        g_assert_cmpint(worse_parse(row->list, &worse, &error), ==, row->worse != 0);
        g_assert_cmpint(error == NULL, ==, row->worse != 0);
        g_assert_cmpuint(worse, ==, WORSE_EMPTIED | row->worse);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/support", test_support);
    g_test_add_func("/compare/figures", test_figures);
    g_test_add_func("/compare/speed-and-notes", test_speed_and_notes);
    g_test_add_func("/compare/require", test_require);
    g_test_add_func("/compare/across", test_across);
    g_test_add_func("/compare/incomplete-results", test_incomplete_results);
    g_test_add_func("/compare/kernels", test_kernels);
    g_test_add_func("/compare/fail-on", test_fail_on);
    return g_test_run();
}
