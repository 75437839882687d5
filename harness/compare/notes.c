#include "compare/notes.h"

#include "results/groups.h"
#include "results/same_work.h"
#include "results/status.h"
#include "results/untried.h"

void notes_add_missing(Comparison *comparison, const Results *results, const char *name)
{
    for (guint i = 0; i < results->missing->len; i++)
        words_printf(comparison->notes, "%s lacks %s.", name, (char *)results->missing->pdata[i]);
    comparison->incomplete |= !results_are_whole(results);
    comparison->untried += results->untried->len;
    g_autofree char *untried = untried_describe(results->untried);
    if (untried)
        words_printf(comparison->notes, "%s is partial: %s. Finish it with --resume.", name, untried);
    for (guint i = 0; i < results->runs->len; i++)
        for (TextList text = ((const Run *)results->runs->pdata[i])->unchecked; text && *text; text++)
            words_add_once(comparison->notes, *text);
}

static void note_kernels(Comparison *comparison)
{
    guint one_sided = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        one_sided += pair->before && pair->after && pair->before->build.image_bytes &&
                     pair->after->build.image_bytes &&
                     !pair->before->build.kernels != !pair->after->build.kernels;
    }
    if (one_sided)
        words_printf(comparison->notes,
                     "Cells compared by file, since one side does not list its kernels: %u.", one_sided);
}

/* Whether the earlier side's build or tests fail, which leaves it nothing to time. */
static gboolean was_broken(const Comparison *comparison, const Cell *bench)
{
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Cell *before = g_array_index(comparison->pairs, Pair, i).before;
        if (before && !before->key[AXIS_AS] && outcome_is_failure(before->outcome) &&
            axes_agree(AXES_TOOLCHAIN, before, bench))
            return TRUE;
    }
    return FALSE;
}

/* A command that was to be timed and was not is no pass, even if it failed before too. */
static void note_untimed(Comparison *comparison, const Pair *pair)
{
    const Cell *before = pair->before, *after = pair->after;
    if ((before ?: after)->kind != KIND_BENCH)
        return;
    if (pair->both_passed && same_work_is_partial(before, after))
        words_add_once(comparison->notes,
                       "The sides ran other tests, so only the launches that both make are timed against "
                       "each other; --bench can name a steady workload.");
    if (pair->both_passed && same_work_may_hide(before, after, comparison->threshold)) {
        words_add_once(comparison->notes, "Other launches have replaced some, so archproof cannot tell a "
                                          "slowdown from the work of new tests.");
        comparison->incomplete |= !comparison->failing;
    }
    if (after && (cell_lacks_timing(after) || verdict_is_unexpected(after->verdict))) {
        words_printf_once(comparison->notes, "Not timed: %s.", after->reason ?: "the command fails");
        comparison->incomplete |= !comparison->failing;
    } else if (!before != !after ||
               (before->outcome == OUTCOME_PASSED) != (after->outcome == OUTCOME_PASSED)) {
        words_printf_once(
            comparison->notes, "Only one side timed its command, so its speed is not compared%s%s.",
            before && before->reason ? ": " : "", before && before->reason ? before->reason : "");
        comparison->incomplete |= comparison->against && !comparison->failing && before &&
                                  cell_lacks_timing(before) && !was_broken(comparison, before);
    }
}

/* A solver that converges later looks like a benchmark that was told to run for longer. */
static void note_rounds(Comparison *comparison, const Pair *pair)
{
    if (pair->after->kind != KIND_BENCH || pair->shift.speed == SPEED_SLOWER || !pair->shift.speed ||
        same_work_is_partial(pair->before, pair->after))
        return;
    double growth = pair->after->timing.median_ms / pair->before->timing.median_ms - 1;
    if (growth > MAX(pair->shift.change, 0) + MAX(comparison->threshold, pair->shift.margin))
        words_printf_once(
            comparison->notes,
            "The kernels take %.0f%% longer in all, since a loop makes more rounds; that does not "
            "count as slower.",
            100 * growth);
}

static void note_timings(Comparison *comparison)
{
    guint one_sided = 0, busy = 0, noisy = 0, unclear = 0;
    gint64 runs = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        note_untimed(comparison, pair);
        if (!pair->both_passed)
            continue;
        note_rounds(comparison, pair);
        unclear += pair->after->timing.ended == ENDED_LIMIT && !pair->shift.clear;
        runs = pair->after->kind == KIND_BENCH ? MAX(runs, pair->after->timing.processes) : runs;
        one_sided += pair->before->timing.median_ms > 0 && pair->after->timing.median_ms <= 0;
        busy += pair->shift.speed && (pair->before->timing.gpu_busy || pair->after->timing.gpu_busy);
        noisy += pair->shift.speed == SPEED_SAME && pair->shift.change > comparison->threshold;
    }
    if (one_sided)
        words_printf(comparison->notes, "Cells that are no longer timed, so their speed is not compared: %u.",
                     one_sided);
    if (noisy)
        words_printf(comparison->notes,
                     "Cells that look slower than the threshold, but within their noise: %u.", noisy);
    if (unclear)
        words_printf(comparison->notes,
                     "The timing reached its limit after %d runs; cells that are still not clear: %u.",
                     (int)runs, unclear);
    else if (runs && !noisy)
        words_printf(comparison->notes, "The timing was clear after %d runs.", (int)runs);
    if (busy)
        words_printf(comparison->notes, "Cells timed while the GPU had other work: %u.", busy);
}

/* A failure that may not be real is no regression, and no pass either. */
static void note_doubts(Comparison *comparison)
{
    guint doubts = 0;
    for (guint i = 0; i < comparison->pairs->len; i++)
        doubts += (guint)pair_is_newly_in_doubt(&g_array_index(comparison->pairs, Pair, i));
    if (doubts)
        words_printf(comparison->notes,
                     "Cells that now fail, where archproof cannot tell whether that is real: %u.", doubts);
    comparison->incomplete |= doubts && !comparison->failing;
}

/* A command may run several suites, and one may have died beside another's known failure. */
static void note_vanished(Comparison *comparison)
{
    guint gone = 0;
    gboolean failed = FALSE;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        gone += pair->support == SUPPORT_REMOVED && pair->before->kind == KIND_TEST;
        failed |= pair->after && pair->after->kind == KIND_TEST_COMMAND && !pair->after->key[AXIS_AS] &&
                  outcome_is_failure(pair->after->outcome);
    }
    if (gone && failed)
        words_printf(comparison->notes,
                     "The test command fails, so tests that are gone may not have been reached: %u.", gone);
    comparison->incomplete |= gone && failed && !comparison->failing;
}

void notes_add_pairs(Comparison *comparison)
{
    note_timings(comparison);
    note_kernels(comparison);
    note_doubts(comparison);
    note_vanished(comparison);
}
