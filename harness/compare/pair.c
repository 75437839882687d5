#include "compare/pair.h"

#include "results/groups.h"
#include "results/status.h"

Evidence pair_level(const Cell *cell)
{
    return cell ? MAX(cell_evidence(cell), EVIDENCE_FAILS) : EVIDENCE_FAILS;
}

gboolean pair_is_worse(const Pair *pair)
{
    return pair->support == SUPPORT_LOST || pair->support == SUPPORT_NEW_FAILURE ||
           pair->shift.speed == SPEED_SLOWER || pair->worse;
}

gboolean pair_fails_on_both(const Pair *pair)
{
    return pair->before && pair->after && pair->support == SUPPORT_SAME &&
           pair_level(pair->after) == EVIDENCE_FAILS && verdict_is_unexpected(pair->after->verdict);
}

gboolean pair_code_compares(const Pair *pair)
{
    return pair->before && pair->after && pair->before->build.kernels && pair->after->build.kernels &&
           axes_agree(AXES(AXIS_TOOLKIT) | AXES(AXIS_TARGET), pair->before, pair->after);
}

gboolean pair_is_newly_in_doubt(const Pair *pair)
{
    const Cell *before = pair->before;
    return pair->after && cell_is_in_doubt(pair->after) &&
           !(before &&
             (before->reason_code == REASON_FAILED_IN_DOUBT || outcome_is_failure(before->outcome)));
}

GArray *pair_kernel_changes(const Pair *pair)
{
    const Cell *before = pair->before, *after = pair->after;
    if (!before || !after)
        return kernel_changes(NULL, 0, NULL, 0);
    if (pair_code_compares(pair))
        return kernel_changes_in_code(before->build.kernels, after->build.kernels, cell_target(after).arch);
    return kernel_changes(before->build.kernels, cell_target(before).arch, after->build.kernels,
                          cell_target(after).arch);
}

/* Where a side has no list of kernels, the file's figures have to do. Spills count for the file too, since
 * those of a function that is not inlined are no kernel's own. */
static guint find_worse(const Pair *pair, double threshold)
{
    if (!pair->before || !pair->after)
        return 0;
    const BuildFigures *before = &pair->before->build, *after = &pair->after->build;
    g_autoptr(GArray) changes = pair_kernel_changes(pair);
    guint worse = 0;
    for (guint i = 0; i < changes->len; i++)
        worse |= g_array_index(changes, KernelChange, i).worse;
    if (before->registers && after->spill_bytes && !before->spill_bytes)
        worse |= WORSE_SPILLS;
    if (before->registers && (!before->kernels || !after->kernels) &&
        kernel_block_for_registers((int)after->registers, cell_target(pair->after).arch) <
            kernel_block_for_registers((int)before->registers, cell_target(pair->before).arch))
        worse |= WORSE_BLOCK;
    if (before->image_bytes && (double)after->image_bytes > (double)before->image_bytes * (1 + threshold))
        worse |= WORSE_SIZE;
    return worse;
}

TextList pair_new_errors(const Pair *pair)
{
    gboolean both_fail = pair->before && pair->after && outcome_is_failure(pair->before->outcome) &&
                         outcome_is_failure(pair->after->outcome);
    return both_fail ? cell_errors_beyond(pair->after, cell_known_errors(pair->before)) : NULL;
}

/* It fails in a new way, or `report` fails the new run for this cell and did not fail the old one. */
static gboolean is_new_failure(const Cell *before, const Cell *after)
{
    if (pair_new_errors(&(Pair){.before = before, .after = after}))
        return TRUE;
    /* A test that was known to fail is still worse for crashing or hanging. */
    if (before && after && cell_is_test(after) && after->outcome != before->outcome &&
        (after->outcome == OUTCOME_CRASHED || after->outcome == OUTCOME_TIMEOUT) &&
        verdict_is_unexpected(after->verdict))
        return TRUE;
    return after && pair_level(after) == EVIDENCE_FAILS && verdict_is_unexpected(after->verdict) &&
           (!before || (!verdict_is_unexpected(before->verdict) &&
                        outcome_compared(before->outcome) != outcome_compared(after->outcome)));
}

static gboolean has_passed_natively(const Cell *cell)
{
    return cell_is_bench(cell) ? cell->outcome == OUTCOME_PASSED : pair_level(cell) == EVIDENCE_RAN;
}

Pair pair_judge(const Cell *before, const Cell *after, gboolean stopped, double threshold, guint fail_on)
{
    Pair pair = {.before = before, .after = after};
    /* Kernels that come and go count through the whole, and a side that was not timed has lost nothing. */
    gboolean timing = cell_is_bench(before ?: after);
    if (timing && !after)
        return pair;
    if (pair_level(before) != pair_level(after) && !stopped && !(timing && !before))
        pair.support = pair_level(after) < pair_level(before) ? SUPPORT_LOST : SUPPORT_GAINED;
    else if (is_new_failure(before, after))
        pair.support = SUPPORT_NEW_FAILURE;
    pair.worse = find_worse(&pair, threshold) & (WORSE_EMPTIED | fail_on);
    pair.support = pair.worse & WORSE_EMPTIED ? SUPPORT_LOST : pair.support;
    pair.both_passed = before && after && has_passed_natively(before) && has_passed_natively(after) &&
                       before->key[AXIS_GPU] == after->key[AXIS_GPU];
    if (pair.both_passed)
        pair.shift = shift_of_cells(before, after, threshold);
    return pair;
}
