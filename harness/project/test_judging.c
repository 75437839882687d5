#include "project/test_judging.h"

#include "project/environment.h"
#include "suites/test_records.h"

#define SHARED "tests that could not be told apart share the command's evidence"
#define UNREPORTED SHARED ", since it wrote no JUnit to $" JUNIT_VARIABLE
#define SHELL_STATUSES 126 /* from here on, a program could not start or was killed */

static gboolean shows_a_runner(const Trace *trace)
{
    for (guint i = 0; i < trace->records->len; i++) {
        const TraceRecord *record = trace->records->pdata[i];
        if (*record->test || record->process->ctest)
            return TRUE;
    }
    return FALSE;
}

static gboolean launches_natively(const Results *so_far, const Cell *cell)
{
    Cell key = cell_key_on(cell, ~AXES_AS);
    const Cell *native = cell->key[AXIS_AS] ? g_hash_table_lookup(so_far->by_key, &key) : NULL;
    return native && native->launched;
}

/* What became of a command's tests. A Cell is one of theirs, or NULL. */
typedef struct {
    const Cell *excused; /* it failed by its own word, and now has no verdict */
    const Cell *doubted; /* it has no verdict, for a flaw in the pretence */
    const Cell *native;  /* it has none, since its kernels all ran natively */
    guint failures, said_failures;
    gboolean passed;
} TestCounts;

static void count(TestCounts *tally, Outcome said, const Cell *test)
{
    if (judge_doubted(test)) {
        tally->doubted = tally->doubted ?: test;
        tally->excused = tally->excused ?: outcome_is_failure(said) ? test : NULL;
    }
    tally->native = tally->native ?: test->reason_code == REASON_NATIVE_CODE ? test : NULL;
    tally->failures += outcome_is_failure(test->outcome);
    tally->said_failures += outcome_is_failure(said);
    tally->passed |= test->outcome == OUTCOME_PASSED;
}

/* The command is as good as its tests. Only what they do not account for is judged from records. Returns
 * whether it failed beyond them. */
static gboolean judge_command(const Judged *all, const Judged *sound, const TestCounts *tally,
                              const Suite *suite, Cell *whole)
{
    gboolean unaccounted =
        outcome_is_failure(whole->outcome) &&
        (!tally->said_failures || whole->outcome != OUTCOME_WRONG || suite->fault ||
         (whole->exit_status >= SHELL_STATUSES && (guint)whole->exit_status != tally->said_failures));
    if (tally->failures && tally->failures != tally->said_failures && !unaccounted) {
        g_autofree char *text = g_strdup_printf("%u of %u tests failed; the test command itself counted %u",
                                                tally->failures, suite->tests->len, tally->said_failures);
        whole->outcome = OUTCOME_WRONG;
        whole->stage = STAGE_RUN;
        whole->diagnostic = text_intern(text);
        cell_set_reason(whole, REASON_OTHER, NULL);
    } else if (!tally->failures && unaccounted) {
        judge_cell(all, whole);
    } else if (!tally->failures && outcome_is_failure(whole->outcome) && tally->excused) {
        judge_withdraw(whole, REASON_OTHER, "the tests that failed have no verdict");
    } else if (whole->outcome == OUTCOME_PASSED) {
        judge_cell(sound, whole);
        const Cell *example = tally->doubted ?: tally->native;
        if (!tally->passed && example && !outcome_is_failure(whole->outcome))
            judge_withdraw(whole, example->reason_code, example->reason);
    }
    return unaccounted || (!tally->failures && outcome_is_failure(whole->outcome));
}

GPtrArray *test_judging_amend(const Watch *watch, const Suite *suite, char *const *env, const Results *so_far,
                              const GPtrArray *tests, Cell *whole)
{
    GPtrArray *unsure = g_ptr_array_new();
    Judged all = watch_judged(watch, JUDGED_TEST);
    gboolean command_launches_natively = launches_natively(so_far, whole);
    if (!tests->len) {
        all.launches_natively = command_launches_natively;
        watch_judge(watch, &all, whole);
        cell_warn(whole, !suite->reported && shows_a_runner(watch_trace(watch)) ? UNREPORTED : NULL);
        if (judge_is_unsure(&all, whole))
            g_ptr_array_add(unsure, whole);
        return unsure;
    }
    g_autoptr(GArray) dealt = test_records_deal(watch_trace(watch), suite, env);
    g_autoptr(GHashTable) spoiled = g_hash_table_new(NULL, NULL); /* the records of tests in doubt */
    TestCounts tally = {0};
    for (guint i = 0; i < tests->len; i++) {
        const TestRecords *own = &g_array_index(dealt, TestRecords, i);
        Cell *test = tests->pdata[i];
        Judged judged = all;
        judged.records = own->records;
        judged.legacy = own->legacy;
        judged.launches_natively = own->shared ? command_launches_natively : launches_natively(so_far, test);
        Outcome said = test->outcome;
        judge_cell(&judged, test);
        count(&tally, said, test);
        if (own->shared ? outcome_is_failure(said) || outcome_is_failure(test->outcome)
                        : judge_is_unsure(&judged, test))
            g_ptr_array_add(unsure, test);
        cell_warn(test, own->shared ? SHARED : NULL);
        cell_warn(whole, own->shared ? SHARED : NULL);
        test->launched = own->shared || judge_doubted(test) ? NULL : judge_launched(own->records);
        for (guint j = 0; judge_doubted(test) && j < own->records->len; j++)
            g_hash_table_add(spoiled, own->records->pdata[j]);
    }
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    for (guint i = 0; i < all.records->len; i++)
        if (!g_hash_table_contains(spoiled, all.records->pdata[i]))
            g_ptr_array_add(records, all.records->pdata[i]);
    Judged sound = all;
    sound.records = records;
    if (judge_command(&all, &sound, &tally, suite, whole))
        g_ptr_array_add(unsure, whole);
    watch_describe(watch, &sound, whole);
    return unsure;
}
