#include "project/test_verdict.h"

#include "base/exit_statuses.h"
#include "base/text.h"
#include "pretend/judge.h"
#include "project/lacking.h"

Suite *verdict_read_suite(const Shell *shell, const char *junit)
{
    g_autoptr(GMappedFile) log = shell->flooded ? NULL : g_mapped_file_new(shell->log, FALSE, NULL);
    Suite *suite = suite_read(junit, log ? g_mapped_file_get_contents(log) : NULL,
                              log ? g_mapped_file_get_length(log) : 0);
    if (!shell->stopped && shell->result.end == CHILD_EXITED && shell->result.code != 0)
        suite_doubt_passes(suite, shell->folder ?: ".");
    return suite;
}

static void excuse(Cell *cell, const char *lacking)
{
    g_autofree char *reason = g_strconcat("this host lacks ", lacking, NULL);
    judge_withdraw(cell, REASON_HOST_LACKS, reason);
}

/* What another host than the build's lacks says nothing of the code. */
static void excuse_if_lacking(const Shell *shell, const Suite *suite, GPtrArray *cells, Cell *whole)
{
    g_autofree const char **of_tests = g_new0(const char *, cells->len);
    const char *lacking = lacking_explains(shell, suite, of_tests);
    if (!lacking)
        return;
    excuse(whole, lacking);
    for (guint i = 0; i < cells->len; i++)
        if (of_tests[i])
            excuse(cells->pdata[i], of_tests[i]);
}

static Cell cell_of_test(const SuiteTest *test, const BuildTree *tree, const Cell *whole)
{
    Cell cell = *whole;
    cell_set_kind(&cell, KIND_TEST, test->name);
    cell.outcome = test->outcome;
    if (outcome_is_failure(test->outcome)) {
        cell.stage = STAGE_RUN;
        cell.diagnostic = build_tree_translate(tree, NULL, *test->detail ? test->detail : "the test failed");
    } else if (test->outcome == OUTCOME_BUILT) {
        cell_set_reason(&cell, test->reason ? REASON_OTHER : REASON_SKIPPED, test->reason);
    }
    return cell;
}

/* What its failed tests do not account for. */
static void note_errors(const Shell *shell, const Suite *suite, guint failures, Cell *whole)
{
    g_autofree char *ending = shell_ending(shell), *line = g_strconcat("the test command ", ending, NULL);
    if (shell->stopped || shell->result.end == CHILD_SIGNALLED)
        cell_add_error(whole, line);
    else
        cell_set_exit_status(whole, shell->result.code, failures);
    if (suite->fault)
        cell_add_error(whole, "the test command did not report all of its tests");
}

/* A status may also be the count of failed tests. */
static void judge_ending(const Shell *shell, const Suite *suite, Cell *whole)
{
    guint failures = suite_count_failures(suite);
    g_autofree char *ending = shell_ending(shell), *tail = shell_log_tail(shell);
    const ChildResult *result = &shell->result;
    if (shell->stopped)
        cell_fail(whole, OUTCOME_WRONG, STAGE_RUN, "archproof: error: the test command %s%s\n%s", ending,
                  shell->flooded ? "" : "; --test-timeout gives it longer", tail);
    else if (failures)
        cell_fail(whole, OUTCOME_WRONG, STAGE_RUN, "%u of %u tests failed, and the test command %s", failures,
                  suite->tests->len, ending);
    else if (!child_succeeded(result))
        cell_fail(whole, OUTCOME_WRONG, STAGE_RUN, "the test command %s\n%s", ending, tail);
    else if (suite->fault)
        cell_fail(whole, OUTCOME_WRONG, STAGE_RUN, "the test command %s, but %s", ending, suite->fault);
    if (shell_timed_out(shell))
        whole->outcome = OUTCOME_TIMEOUT;
    else if (result->end == CHILD_SIGNALLED || (!failures && shell_was_killed(shell)))
        whole->outcome = OUTCOME_CRASHED;
    if (suite->fault && (failures || !child_succeeded(result)))
        cell_warn(whole, suite->fault);
}

/* NULL if a test passed, or if the command does not tell its tests. */
static const char *why_none_passed(const Suite *suite)
{
    const char *reason = suite->tests->len ? "every test was skipped" : "the suite ran no test";
    for (guint i = 0; i < suite->tests->len; i++) {
        const SuiteTest *test = &g_array_index(suite->tests, SuiteTest, i);
        if (test->outcome == OUTCOME_PASSED)
            return NULL;
        reason = test->reason ?: reason;
    }
    return suite->reported ? reason : NULL;
}

/* A status never outweighs a failure that the command reported. */
static gboolean skipped_itself(const Shell *shell, const Suite *suite, TextList statuses)
{
    return !shell->stopped && shell->result.end == CHILD_EXITED &&
           exit_statuses_have(statuses, shell->result.code) && !suite_count_failures(suite) && !suite->fault;
}

GPtrArray *verdict_of_tests(const Shell *shell, const Suite *suite, const BuildTree *tree,
                            TextList skip_statuses, Cell *whole)
{
    GPtrArray *cells = g_ptr_array_new_full(suite->tests->len, g_free);
    for (guint i = 0; i < suite->tests->len; i++) {
        Cell cell = cell_of_test(&g_array_index(suite->tests, SuiteTest, i), tree, whole);
        g_ptr_array_add(cells, cell_copy(&cell));
    }
    if (skipped_itself(shell, suite, skip_statuses)) {
        g_autofree char *ending = shell_ending(shell), *why = g_strconcat("the test command ", ending, NULL);
        whole->outcome = OUTCOME_BUILT;
        cell_set_reason(whole, REASON_SKIPPED, why);
        return cells;
    }
    whole->outcome = OUTCOME_PASSED;
    judge_ending(shell, suite, whole);
    note_errors(shell, suite, suite_count_failures(suite), whole);
    whole->diagnostic = build_tree_translate(tree, NULL, whole->diagnostic);
    if (tree && tree->from_bundle)
        excuse_if_lacking(shell, suite, cells, whole);
    const char *reason = whole->outcome == OUTCOME_PASSED ? why_none_passed(suite) : NULL;
    if (reason) {
        whole->outcome = OUTCOME_BUILT;
        cell_set_reason(whole, REASON_SKIPPED, reason);
    }
    return cells;
}
