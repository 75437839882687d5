/* What its records make of an outcome, natively and as another GPU. */
#include "pretend/judge.h"
#include "check.h"

#define PASSED OUTCOME_PASSED
#define WRONG OUTCOME_WRONG
#define PROGRAM JUDGED_PROGRAM
#define TEST JUDGED_TEST

static const struct {
    char letter;
    TraceRecord record;
} letters[] = {
    {'L', {.type = TRACE_LAUNCH, .kernel = "k"}},
    {'P', {.type = TRACE_LAUNCH, .kernel = "archproof_probe"}},
    {'N', {.type = TRACE_LAUNCH, .origin = ORIGIN_LIBRARY, .file = "/lib/libcublas.so"}},
    {'T', {.type = TRACE_LAUNCH, .origin = ORIGIN_THIRD_PARTY, .file = "/lib/libother.so"}},
    {'R', {.type = TRACE_REFUSED, .kernel = "_Z4fillPi", .text = ", too large", .result = 1}},
    {'r', {.type = TRACE_REFUSED, .origin = ORIGIN_THIRD_PARTY, .text = "theirs"}},
    {'O', {.type = TRACE_OVER_LIMIT, .kernel = "k", .text = " is big"}},
    {'X', {.type = TRACE_NO_IMAGE, .from_runtime = TRUE, .text = "no image", .result = 209}},
    {'x', {.type = TRACE_NO_IMAGE, .text = "no image", .result = 209}},
    {'u', {.type = TRACE_UNUSED_IMAGE, .from_runtime = TRUE, .text = "unused", .result = 209}},
    {'F', {.type = TRACE_FAULT, .text = "trap", .result = 719}},
    {'f', {.type = TRACE_UNREAD_FAULT, .text = "trap", .result = 719}},
    {'m', {.type = TRACE_MET_FAULT, .text = "trap", .result = 719}},
    {'E', {.type = TRACE_EARLIER_FAULT, .text = "earlier"}},
    {'U', {.type = TRACE_UNFINISHED, .text = "unfinished"}},
    {'G', {.type = TRACE_GPU_LACKS, .text = "lacks"}},
    {'I', {.type = TRACE_INCOMPLETE, .text = "half"}},
    {'D', {.type = TRACE_DOUBT, .text = "doubt"}},
    {'(', {.type = TRACE_SWAP_STARTED}},
    {')', {.type = TRACE_SWAP_ENDED}},
};

/* Beside those letters: `n` if it launches natively, `d` for an earlier test's doubt, `!` if the trace is
 * lost. */
static Cell judge(const char *as, JudgedKind kind, Outcome outcome, const char *events)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_free);
    for (const char *event = events; *event; event++) {
        for (gsize i = 0; i < G_N_ELEMENTS(letters); i++) {
            TraceRecord record = letters[i].record;
            record.kernel = text_intern(record.kernel ?: "");
            record.text = record.text ?: "";
            if (letters[i].letter == *event)
                g_ptr_array_add(records, g_memdup2(&record, sizeof record));
        }
    }
    Platform platform = {NULL, &(Gpu){.name = "H100", .arch = 90}, as, NULL};
    TraceRecord legacy = {.type = TRACE_DOUBT, .text = "legacy"};
    Judged judged = {kind,
                     &platform,
                     records,
                     strchr(events, 'd') ? &legacy : NULL,
                     strchr(events, '!') != NULL,
                     strchr(events, 'n') != NULL};
    Cell cell = {.outcome = outcome, .ran_arch = 750, .check_can_fail = TRUE};
    if (outcome_is_failure(outcome))
        cell = (Cell){.outcome = outcome, .stage = STAGE_RUN, .diagnostic = "own words", .cuda_error = 1};
    if (outcome == OUTCOME_BUILT)
        cell_set_reason(&cell, REASON_SKIPPED, NULL);
    judge_cell(&judged, &cell);
    judge_warn_of_native_code(&judged, &cell);
    cell.launched = judge_launched(records);
    return cell;
}

static const struct {
    const char *as;
    JudgedKind kind;
    Outcome said;
    const char *events, *wanted; /* an outcome, or the reason for `built` */
} outcomes[] = {
    {NULL, PROGRAM, PASSED, "L", "passed"},
    {NULL, PROGRAM, PASSED, "", "no-launch"},
    {NULL, PROGRAM, PASSED, "P", "no-launch"},
    {NULL, PROGRAM, WRONG, "", "wrong"},
    {NULL, PROGRAM, PASSED, "N", "passed"},
    {NULL, PROGRAM, PASSED, "T", "passed"},
    {NULL, PROGRAM, PASSED, "LR", "wrong"},
    {NULL, PROGRAM, PASSED, "LF", "crashed"},
    {NULL, PROGRAM, PASSED, "Lx", "passed"},
    {"7.5", PROGRAM, PASSED, "Lu", "no-load"},
    {"7.5", PROGRAM, OUTCOME_BUILT, "XI", "skipped"},
    {"9.0", PROGRAM, PASSED, "N", "passed"},

    {NULL, JUDGED_KERNEL, PASSED, "", "passed"},
    {"9.0", JUDGED_KERNEL, PASSED, "", "passed"},
    {"9.0", JUDGED_LIBRARY_KERNEL, PASSED, "", "passed"},
    {"7.5", JUDGED_KERNEL, PASSED, "", "no-launch"},
    {"7.5", JUDGED_KERNEL, OUTCOME_NO_LOAD, "D", "other"},
    {"7.5", JUDGED_KERNEL, WRONG, "LD", "failed-in-doubt"},
    {"7.5", JUDGED_KERNEL, PASSED, "LRf", "passed"},
    {"7.5", JUDGED_LIBRARY_KERNEL, PASSED, "L", "native-code"},

    {NULL, TEST, PASSED, "R", "no-launch"},
    {NULL, TEST, PASSED, "LRF", "passed"},
    {NULL, TEST, PASSED, "Lf", "crashed"},
    {NULL, TEST, PASSED, "LmF", "passed"},
    {NULL, TEST, PASSED, "Lm", "crashed"},
    {NULL, TEST, PASSED, "LfF", "crashed"},
    {NULL, TEST, WRONG, "E", "earlier-fault"},
    {NULL, TEST, WRONG, "EL", "wrong"},
    {NULL, TEST, WRONG, "!", "wrong"},
    {NULL, TEST, PASSED, "!", "passed-in-doubt"},
    {"7.5", TEST, PASSED, "nOR", "wrong"},
    {"7.5", TEST, PASSED, "nO", "wrong"},
    {"7.5", TEST, PASSED, "nXTN", "no-load"},
    {"7.5", TEST, PASSED, "nx", "no-load"},
    {"7.5", TEST, PASSED, "nXRL", "passed"},
    {"7.5", TEST, PASSED, "nu", "no-launch"},
    {"7.5", TEST, PASSED, "nr", "no-launch"},
    {"7.5", TEST, PASSED, "X", "no-launch"},
    {"7.5", TEST, OUTCOME_BUILT, "nX", "skipped"},
    {"7.5", TEST, WRONG, "X", "wrong"},
    {"7.5", TEST, PASSED, "nRI", "failed-in-doubt"},

    {"7.5", TEST, PASSED, "N", "native-code"},
    {"7.5", TEST, WRONG, "N", "failed-in-doubt"},
    {"7.5", TEST, WRONG, "NL", "wrong"},
    {"7.5", TEST, WRONG, "NR", "wrong"},
    {"7.5", TEST, WRONG, "NO", "wrong"},
    {"7.5", TEST, WRONG, "NX", "wrong"},
    {"7.5", TEST, PASSED, "T", "native-code"},
    {"7.5", TEST, PASSED, "TD", "native-code"},
    {"7.5", TEST, WRONG, "TN", "wrong"},
    {"7.5", TEST, PASSED, "LI", "passed-in-doubt"},
    {"7.5", TEST, PASSED, "LIf", "failed-in-doubt"},
    {"7.5", TEST, WRONG, "LI", "failed-in-doubt"},
    {"7.5", TEST, WRONG, "LD", "failed-in-doubt"},
    {"7.5", TEST, PASSED, "LD", "passed"},
    {"7.5", TEST, PASSED, "D", "passed-in-doubt"},
    {"7.5", TEST, WRONG, "LDIG", "real-gpu-lacks"},
    {"7.5", TEST, PASSED, "LG", "real-gpu-lacks"},
    {"7.5", TEST, WRONG, "L!", "failed-in-doubt"},
    {"7.5", TEST, WRONG, "d", "failed-in-doubt"},
    {"7.5", TEST, WRONG, "dE", "failed-in-doubt"},
    {"7.5", TEST, WRONG, "dL", "wrong"},
    {"7.5", TEST, WRONG, "dR", "wrong"},
    {"7.5", TEST, PASSED, "d", "no-launch"},
    {"7.5", TEST, OUTCOME_TIMEOUT, "L()", "timeout"},
    {"7.5", TEST, OUTCOME_TIMEOUT, "L()(", "failed-in-doubt"},
    {"7.5", TEST, PASSED, "(L", "passed"},
};

static void test_outcomes(void)
{
    FOR_EACH_ROW (row, outcomes) {
        Cell cell = judge(row->as, row->kind, row->said, row->events);
        gboolean built = cell.outcome == OUTCOME_BUILT;
        g_assert_cmpstr(built ? reason_names[cell.reason_code] ?: "other" : outcome_name(cell.outcome), ==,
                        row->wanted);
        if (built && row->said != OUTCOME_BUILT)
            g_assert_false(cell.diagnostic || cell.stage || cell.cuda_error || cell.ran_arch ||
                           cell.check_can_fail || cell.over_limit);
    }
}

#define EXITED "\nthe program exited with status 0"

static void test_failures(void)
{
    static const struct {
        JudgedKind kind;
        Outcome said;
        const char *events;
        int cuda_error;
        gboolean over_limit;
        const char *diagnostic;
    } rows[] = {
        {PROGRAM, PASSED, "R", 0, FALSE, "a launch was refused: fill, too large" EXITED},
        {PROGRAM, PASSED, "RF", 719, FALSE,
         "a launch was refused: fill, too large\nthe GPU faulted: trap" EXITED},
        {PROGRAM, PASSED, "u", 209, FALSE, "unused" EXITED},
        {PROGRAM, WRONG, "XO", 209, FALSE, "no image\nover the limit of 7.5: k is big\nown words"},
        {PROGRAM, WRONG, "LF", 1, FALSE, "the GPU faulted: trap\nown words"},
        {TEST, WRONG, "O", 1, TRUE, "over the limit of 7.5: k is big\nown words"},
        {TEST, PASSED, "nX", 209, FALSE,
         "no image\nthe test passed without launching any of the project's kernels"},
        {TEST, PASSED, "Lf", 719, FALSE,
         "the GPU faulted: trap\nthe test passed, and never asked how its kernels had ended"},
    };
    FOR_EACH_ROW (row, rows) {
        Cell cell = judge("7.5", row->kind, row->said, row->events);
        g_assert_cmpint(cell.cuda_error, ==, row->cuda_error);
        g_assert_cmpint(cell.over_limit, ==, row->over_limit);
        g_assert_cmpint(cell.stage, ==, cell.outcome == OUTCOME_NO_LOAD ? STAGE_LOAD : STAGE_RUN);
        g_assert_cmpstr(cell.diagnostic, ==, row->diagnostic);
        g_assert_null(cell.warnings);
    }
}

static void test_warnings_and_kernels(void)
{
    static const struct {
        const char *as, *events, *warnings, *launched;
    } rows[] = {
        {NULL, "LLUFRROX",
         "no image|over the limit of H100: k is big|a launch was refused: fill, too large|the GPU faulted: "
         "trap|unfinished",
         "k"},
        {NULL, "PNT", "", ""},
        {"7.5", "LNNT",
         "NVIDIA's libraries ran natively, not as the other GPU: libcublas.so|"
         "other people's code ran natively, not as the other GPU: libother.so",
         "k"},
        {"7.5", "RI", "", ""},
    };
    FOR_EACH_ROW (row, rows) {
        Cell cell = judge(row->as, TEST, PASSED, row->events);
        g_assert_cmpstr(joined(cell.warnings), ==, row->warnings);
        g_assert_cmpstr(joined(cell.launched), ==, row->launched);
    }
}

int main(int argc, char **argv)
{
    check_init(&argc, &argv);
    g_test_add_func("/judge/outcomes", test_outcomes);
    g_test_add_func("/judge/failures", test_failures);
    g_test_add_func("/judge/warnings-and-kernels", test_warnings_and_kernels);
    return g_test_run();
}
