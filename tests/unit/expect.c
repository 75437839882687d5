/* Which expectation wins, and the verdict that follows. */
#include "results/expect.h"
#include "check.h"

static Cell cell_for(const char *kernel, const char *target, const char *gpu)
{
    return (Cell){.key = {kernel, "12.9.41", "bundled", "gcc-12.2.1", "default", "", "", target, gpu},
                  .gpu_arch = gpu ? 90 : 0};
}

static void test_verdicts(void)
{
    static const struct {
        Outcome expected, first, outcome;
        Verdict verdict;
    } cases[] = {
        {OUTCOME_NONE, 0, OUTCOME_BUILT, VERDICT_OK},
        {OUTCOME_PASSED, 0, OUTCOME_BUILT, VERDICT_OK},
        {OUTCOME_NONE, 0, OUTCOME_UNSUPPORTED, VERDICT_UNEXPECTED_FAILURE},
        {OUTCOME_BUILD_FAILED, 0, OUTCOME_BAD_PTX, VERDICT_EXPECTED_FAILURE},
        {OUTCOME_BUILD_FAILED, 0, OUTCOME_UNSUPPORTED, VERDICT_UNEXPECTED_FAILURE},
        {OUTCOME_BUILD_FAILED, 0, OUTCOME_BUILT, VERDICT_UNEXPECTED_PASS},
        {OUTCOME_BUILD_FAILED, 0, OUTCOME_NO_LOAD, VERDICT_UNEXPECTED_FAILURE},
        {OUTCOME_WRONG, 0, OUTCOME_BUILT, VERDICT_OK},
        {OUTCOME_WRONG, 0, OUTCOME_CRASHED, VERDICT_UNEXPECTED_FAILURE},
        {OUTCOME_NO_LOAD, 0, OUTCOME_PASSED, VERDICT_UNEXPECTED_PASS},
        {OUTCOME_NONE, OUTCOME_WRONG, OUTCOME_PASSED, VERDICT_FLAKY},
        {OUTCOME_WRONG, OUTCOME_PASSED, OUTCOME_WRONG, VERDICT_FLAKY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Cell cell = {
            .expected = cases[i].expected, .first_outcome = cases[i].first, .outcome = cases[i].outcome};
        g_assert_cmpstr(verdict_name(cell_verdict(&cell)), ==, verdict_name(cases[i].verdict));
    }
}

static void test_patterns(void)
{
    static const struct {
        const char *pattern;
        Axis axis;
        gboolean matches;
    } cases[] = {
        {"cub/*", AXIS_KERNEL, TRUE},
        {"cub/scan[1]", AXIS_KERNEL, TRUE},
        {"cub", AXIS_KERNEL, FALSE},
        {"12.9", AXIS_TOOLKIT, TRUE},
        {"12.9.4", AXIS_TOOLKIT, FALSE},
        {"gcc", AXIS_HOST_CXX, TRUE},
        {"gcc-12", AXIS_HOST_CXX, TRUE},
        {"gcc-1", AXIS_HOST_CXX, FALSE},
        {"sm_80 sm_90", AXIS_TARGET, TRUE},
        {"sm_90a sm_9", AXIS_TARGET, FALSE},
        {"*", AXIS_GPU, FALSE},
        {"-O3", AXIS_FLAGS, FALSE},
    };
    Cell cell = cell_for("cub/scan[1]", "sm_90", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        CellPattern pattern = {0};
        pattern.axis[cases[i].axis] = cases[i].pattern;
        g_assert_cmpint(cell_pattern_matches(&pattern, &cell), ==, cases[i].matches);
    }
}

static void assert_expects(Cell cell, const Expectations *expectations, Outcome outcome, const char *by)
{
    cell_expect(&cell, expectations);
    g_assert_cmpstr(outcome_name(cell.expected), ==, outcome_name(outcome));
    g_assert_cmpstr(expected_by_name(cell.expected_by), ==, by);
}

static void test_first_match_wins(void)
{
    g_autofree char *path = files_resource("tests/results/format-1.jsonl");
    g_autoptr(Baseline) baseline = baseline_load(path, NULL);
    g_autoptr(json_t) text =
        json_loads("[{\"target\":\"sm_60\",\"outcome\":\"wrong\"},{\"outcome\":\"crashed\"}]", 0, NULL);
    g_autoptr(GArray) read = expect_rules_from_json(text, NULL);
    g_autoptr(json_t) carried = expect_rules_to_json(read);
    g_autoptr(GArray) rules = expect_rules_from_json(carried, NULL);

    /* The baseline has other patch levels, and no GPU for this build failure. */
    Cell cell = cell_for("größe.cu", "sm_60", "Example GPU");
    cell.unmet_need = "arch >= 61";
    assert_expects(cell, &(Expectations){rules, baseline, 13000, FALSE}, OUTCOME_WRONG, "expect");
    assert_expects(cell, &(Expectations){NULL, baseline, 13000, FALSE}, OUTCOME_BUILD_FAILED, "baseline");
    assert_expects(cell, &(Expectations){NULL, NULL, 13000, FALSE}, OUTCOME_BUILD_FAILED, "needs");

    /* What ran in the baseline is expected to build, whatever it needs. */
    cell = cell_for("größe.cu", "sm_80", NULL);
    cell.unmet_need = "arch >= 90";
    assert_expects(cell, &(Expectations){NULL, baseline, 0, FALSE}, OUTCOME_BUILT, "baseline");
    /* What only built there is left to the load rules. */
    cell = cell_for("plain.cu", "compute_80", "Example GPU");
    assert_expects(cell, &(Expectations){NULL, baseline, 12040, FALSE}, OUTCOME_NO_LOAD, "load-rules");
    assert_expects(cell, &(Expectations){NULL, NULL, 13000, FALSE}, OUTCOME_NONE, NULL);
    assert_expects(cell_for("any", "sm_80", "Example GPU"), &(Expectations){0}, OUTCOME_NO_LOAD,
                   "load-rules");
    assert_expects(cell_for("any", "sm_80", NULL), &(Expectations){0}, OUTCOME_NONE, NULL);
}

static void test_rules_in_a_bundle(void)
{
    g_autoptr(json_t) text = json_loads("[{\"target\":\"sm_60\",\"outcome\":\"wrong\",\"why\":\"a\"},{"
                                        "\"gpu\":\"H*\",\"outcome\":\"crashed\",\"why\":\"b\"}]",
                                        0, NULL);
    g_autoptr(GArray) rules = expect_rules_from_json(text, NULL);
    g_autoptr(json_t) carried = expect_rules_to_json(rules), none = expect_rules_to_json(NULL);
    g_assert_true(json_equal(text, carried));
    g_assert_cmpuint(json_array_size(none), ==, 0);

    Cell cell = cell_of("H100");
    cell_expect(&cell, &(Expectations){.rules = rules});
    assert_outcome(cell.expected, OUTCOME_CRASHED);
    g_assert_cmpstr(cell.why, ==, "b");
    cell = cell_of("A100 sm_80 expected=wrong expected_by=expect why=stale");
    cell_expect(&cell, &(Expectations){.rules = rules});
    g_assert_false(cell.expected || cell.expected_by || cell.why);

    g_autoptr(GError) error = NULL;
    json_object_del(json_array_get(text, 1), "outcome");
    g_assert_null(expect_rules_from_json(text, &error));
    assert_has(error->message, "expectation 2 has no known outcome");
}

static void test_baseline(void)
{
    static const struct {
        const char *baseline, *cell;
        gboolean several_drivers;
        Outcome expected;
    } rows[] = {
        {"H100 wrong driver=575.1", "H100 driver=580.1", FALSE, OUTCOME_WRONG},
        {"H100 wrong driver=575.1", "H100 driver=580.1", TRUE, OUTCOME_BUILT},
        {"H100 wrong driver=575.1.1", "H100 driver=575.1.2", TRUE, OUTCOME_WRONG},
        {"H100 wrong driver=575; H100 passed driver=580", "H100 driver=580", FALSE, OUTCOME_PASSED},
        {"H100 wrong driver=575; H100 passed driver=580", "H100 driver=590", FALSE, OUTCOME_BUILT},
        {"H100 wrong", "H200", FALSE, OUTCOME_BUILT},
        {"H100 wrong", "H100 as=9.0", FALSE, OUTCOME_BUILT},
        {"H100 wrong", "H100 toolkit=13.0.88", FALSE, OUTCOME_NONE},
        {"build-failed; H100 passed", "H200", FALSE, OUTCOME_BUILD_FAILED},
        {"toolkit=12.9.1 unsupported; toolkit=12.9.2", "", FALSE, OUTCOME_UNSUPPORTED},
        {"toolkit=12.9.1; toolkit=12.9.2 unsupported", "", FALSE, OUTCOME_UNSUPPORTED},
        {"sm_80 H100 passed", "sm_80 H100", FALSE, OUTCOME_PASSED},
    };
    FOR_EACH_ROW (row, rows) {
        g_autoptr(Baseline) baseline = baseline_load(results_file("base", "", row->baseline), NULL);
        assert_expects(cell_of(row->cell), &(Expectations){NULL, baseline, 13000, row->several_drivers},
                       row->expected, row->expected ? "baseline" : NULL);
    }
    g_assert_null(baseline_load(scratch("absent"), NULL));
}

static const char *digest_of_baseline(const char *cells)
{
    g_autoptr(Baseline) baseline = baseline_load(results_file("base", "", cells), NULL);
    return baseline_digest(baseline);
}

static void test_baseline_digest(void)
{
    g_assert_cmpstr(digest_of_baseline("built"), ==, digest_of_baseline("toolkit=12.9.41 reason=other"));
    g_assert_cmpstr(digest_of_baseline("built"), !=, digest_of_baseline("build-failed"));
    g_assert_cmpstr(digest_of_baseline("built"), !=, digest_of_baseline("sm_80"));
}

#define GONE "Cells of the baseline that this run does not have: "
#define IDLE "Cells of the baseline that passed there and did not run here: "
#define SUCH_AS(target) ", such as k for " target " with CUDA 12.9."

static void test_what_the_baseline_had(void)
{
    static const struct {
        const char *baseline, *seen;
        gboolean in_other_shard, partial;
        const char *unchecked;
    } rows[] = {
        {"sm_75; sm_80; built", "built", FALSE, FALSE, GONE "2" SUCH_AS("sm_75")},
        {"sm_80 H100 passed; built", "built", FALSE, TRUE, ""},
        {"sm_80; H100 passed", "built", FALSE, FALSE,
         GONE "1" SUCH_AS("sm_80") "|" IDLE "1" SUCH_AS("sm_90")},
        {"H100 passed", "built", FALSE, TRUE, IDLE "1" SUCH_AS("sm_90")},
        {"H100 passed", "H100 built", FALSE, FALSE, IDLE "1" SUCH_AS("sm_90")},
        {"H100 passed", "H200 passed", FALSE, FALSE, IDLE "1" SUCH_AS("sm_90")},
        {"H100 passed", "built", TRUE, FALSE, ""},
        {"H100 passed", "build-failed", FALSE, FALSE, ""},
        {"H100 wrong", "built", FALSE, FALSE, ""},
        {"H100 passed driver=575", "H100 wrong driver=580", FALSE, FALSE, ""},
        {"H100 passed driver=575; H100 passed driver=580", "H100 passed driver=580", FALSE, FALSE,
         IDLE "1" SUCH_AS("sm_90")},
    };
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    FOR_EACH_ROW (row, rows) {
        g_autoptr(Baseline) baseline = baseline_load(results_file("base", "", row->baseline), NULL);
        Cell cell = cell_of(row->seen);
        baseline_see(baseline, &cell, row->in_other_shard);
        g_assert_cmpstr(joined(baseline_unchecked(baseline, row->partial, none)), ==, row->unchecked);
    }
}

static void test_load_rules(void)
{
    static const struct {
        const char *cell;
        int driver;
        Cause cause;
    } rows[] = {
        {"H100 host", 11000, CAUSE_NONE},
        {"H100 sm_90", 12000, CAUSE_NONE},
        {"H100 sm_80", 13000, CAUSE_NO_IMAGE},
        {"H100 compute_80", 12040, CAUSE_PTX_TOO_NEW},
        {"H100 sm_90 toolkit=13.0.88", 12090, CAUSE_DRIVER_TOO_OLD},
    };
    FOR_EACH_ROW (row, rows) {
        Cell cell = cell_of(row->cell);
        cell_expect(&cell, &(Expectations){.driver = row->driver});
        assert_outcome(cell.expected, row->cause ? OUTCOME_NO_LOAD : OUTCOME_NONE);
        g_assert_cmpint(cell.expected_cause, ==, row->cause);
        g_assert_cmpstr(cell.why, ==, row->cause ? cause_summary(row->cause) : NULL);
    }
}

int main(int argc, char **argv)
{
    check_init(&argc, &argv);
    g_test_add_func("/expect/verdicts", test_verdicts);
    g_test_add_func("/expect/patterns", test_patterns);
    g_test_add_func("/expect/first-match-wins", test_first_match_wins);
    g_test_add_func("/expect/rules-in-a-bundle", test_rules_in_a_bundle);
    g_test_add_func("/expect/baseline", test_baseline);
    g_test_add_func("/expect/baseline-digest", test_baseline_digest);
    g_test_add_func("/expect/what-the-baseline-had", test_what_the_baseline_had);
    g_test_add_func("/expect/load-rules", test_load_rules);
    return g_test_run();
}
