#include "report/mark.h"

#include "base/text.h"

static const Mark by_outcome[OUTCOME_COUNT] = {
    [OUTCOME_NONE] = {' ', "", "has no outcome", STYLE_PLAIN},
    [OUTCOME_PASSED] = {'+', "ran", "ran and passed", STYLE_GOOD},
    [OUTCOME_BUILT] = {'o', "compiles", "compiles, not run", STYLE_PLAIN},
    [OUTCOME_UNSUPPORTED] = {'u', "no target", "the toolkit refuses the target", STYLE_DIM},
    [OUTCOME_BUILD_FAILED] = {'x', "fails", "does not build", STYLE_WARN},
    [OUTCOME_BAD_PTX] = {'b', "fails", "gives PTX that does not assemble", STYLE_WARN},
    [OUTCOME_NO_LOAD] = {'l', "no load", "does not load", STYLE_WARN},
    [OUTCOME_WRONG] = {'w', "wrong", "gives a wrong answer", STYLE_WARN},
    [OUTCOME_CRASHED] = {'k', "crashes", "crashes", STYLE_WARN},
    [OUTCOME_TIMEOUT] = {'t', "hangs", "times out", STYLE_WARN},
};
static const Mark for_other_gpus = {'.', "compiles", "compiles, but is not for this GPU or driver",
                                    STYLE_DIM};
static const Mark ran_as = {'=', "ran as", "ran as that GPU on another, and passed", STYLE_GOOD};
static const Mark no_verdict = {'?', "compiles", "compiles, and has no verdict as that GPU", STYLE_PLAIN};
static const Mark in_doubt = {'d', "compiles",
                              "compiles, and failed as that GPU in a way that may not be real", STYLE_WARN};
static const Mark flaky = {'~', "flaky", "FLAKY: a repeat gave another outcome", STYLE_BAD};

gboolean mark_is_for_other_gpu(const Cell *cell)
{
    return cell_is_for_other_gpu(cell) && cell->verdict == VERDICT_EXPECTED_FAILURE;
}

gboolean mark_gives_way(const Cell *cell)
{
    return mark_is_for_other_gpu(cell) ||
           (cell->key[AXIS_AS] && cell->verdict == VERDICT_OK && cell->reason_code != REASON_FAILED_IN_DOUBT);
}

gboolean mark_is_fault(const Cell *cell)
{
    return cell->verdict == VERDICT_FLAKY ||
           (outcome_is_failure(cell->outcome) && !mark_is_for_other_gpu(cell));
}

static const char *qualify(const char *format, const char *meaning)
{
    g_autofree char *text = g_strdup_printf(format, meaning);
    return text_intern(text);
}

Mark mark_of(const Cell *cell)
{
    Mark mark = by_outcome[cell->outcome];
    mark.meaning = mark_phrase(cell);
    if (cell->key[AXIS_AS] && !outcome_is_failure(cell->outcome))
        mark = cell->outcome == OUTCOME_PASSED ? ran_as : no_verdict;
    if (cell->reason_code == REASON_FAILED_IN_DOUBT)
        mark = in_doubt;
    switch (cell->verdict) {
    case VERDICT_FLAKY:
        return flaky;
    case VERDICT_UNEXPECTED_PASS:
        return (Mark){'!', mark.word, "UNEXPECTED: works, where a failure was expected", STYLE_BAD};
    case VERDICT_UNEXPECTED_FAILURE:
        return (Mark){g_ascii_toupper(mark.symbol), mark.word, qualify("UNEXPECTED: %s", mark.meaning),
                      STYLE_BAD};
    case VERDICT_EXPECTED_FAILURE:
        mark.meaning = qualify("%s, as expected", mark.meaning);
        return mark_is_for_other_gpu(cell) ? for_other_gpus : mark;
    default:
        return mark;
    }
}

int mark_rank(const Cell *cell)
{
    if (mark_is_for_other_gpu(cell))
        return 3 * outcome_severity(OUTCOME_BUILT) + 1;
    if (cell_evidence(cell) == EVIDENCE_RAN_AS && cell->verdict == VERDICT_OK)
        return 3 * outcome_severity(OUTCOME_PASSED) + 1;
    int severity = outcome_severity(cell->outcome);
    if (cell->verdict == VERDICT_FLAKY)
        severity = MAX(severity, outcome_severity(cell->first_outcome));
    return 3 * severity +
           2 * (verdict_is_unexpected(cell->verdict) || cell->reason_code == REASON_FAILED_IN_DOUBT);
}

const char *mark_phrase(const Cell *cell)
{
    /* A test does not say why it failed, and a launch that is over a limit gives no answer at all. */
    if (cell->outcome == OUTCOME_WRONG &&
        (cell_is_test(cell) || cell_is_bench(cell) || cell->cause == CAUSE_RESOURCE_LIMIT))
        return "runs and fails";
    return by_outcome[cell->outcome].meaning;
}
