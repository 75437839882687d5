#include "compare/compare_wording.h"

#include <math.h>

#include "base/text.h"
#include "compare/bench_changes.h"
#include "compare/shipments.h"
#include "report/wording.h"

/* A first launch is measured once, so only a change as large as JIT compilation makes is worth telling. */
#define LAUNCH_FACTOR 3
#define LAUNCH_MS 20

static void add_figure(GPtrArray *parts, const char *name, gint64 before, gint64 after)
{
    if (before != after)
        words_printf(parts, "%s %" G_GINT64_FORMAT " -> %" G_GINT64_FORMAT, name, before, after);
}

/* What changed in the file as a whole, for the part of it that --fail-on names or for the rest. */
static void describe_file(GPtrArray *lines, const Comparison *comparison, const Pair *pair, gboolean failing,
                          guint told)
{
    const BuildFigures *before = &pair->before->build, *after = &pair->after->build;
    gboolean by_file = !before->kernels || !after->kernels;
    g_autoptr(GPtrArray) parts = words_new();
    /* PTX has none of these until a driver compiles it. */
    if (before->registers && after->registers) {
        if (by_file && failing == !!(pair->worse & WORSE_BLOCK))
            add_figure(parts, "registers", before->registers, after->registers);
        if (!(told & WORSE_SPILLS) && failing == !!(pair->worse & WORSE_SPILLS))
            add_figure(parts, "spill bytes", before->spill_bytes, after->spill_bytes);
        if (by_file && !failing)
            add_figure(parts, "shared bytes", before->shared_bytes, after->shared_bytes);
    }
    if (before->image_bytes && after->image_bytes && failing == !!(pair->worse & WORSE_SIZE) &&
        fabs((double)after->image_bytes / (double)before->image_bytes - 1) > comparison->threshold)
        add_figure(parts, "image bytes", before->image_bytes, after->image_bytes);
    double old_ms = pair->before->load_ms, new_ms = pair->after->load_ms, least = fmin(old_ms, new_ms);
    if (pair->both_passed && !failing && least > 0 &&
        fmax(old_ms, new_ms) > LAUNCH_FACTOR * least + LAUNCH_MS)
        words_printf(parts, "first launch %.*f ms -> %.*f ms", old_ms < 1, old_ms, new_ms < 1, new_ms);
    if (parts->len)
        g_ptr_array_add(lines, words_join(", ", parts));
}

static gboolean is_among(const GArray *changes, const KernelFigures *kernel)
{
    for (guint i = 0; i < changes->len; i++)
        if (g_array_index(changes, KernelChange, i).before == kernel ||
            g_array_index(changes, KernelChange, i).after == kernel)
            return TRUE;
    return FALSE;
}

/* A kernel that has only a new name is neither new nor gone. */
static void describe_one_sided(GPtrArray *lines, const Pair *pair, const GArray *changes)
{
    if (!pair_code_compares(pair))
        return;
    const KernelFigures *before = pair->before->build.kernels, *after = pair->after->build.kernels;
    if (before == after || (before->name && !before->code) || (after->name && !after->code))
        return;
    for (const KernelFigures *kernel = after; kernel->name; kernel++)
        if (!kernels_have(before, kernel) && !is_among(changes, kernel))
            words_printf(lines, "%s: new, with registers %d, spill bytes %d, shared bytes %d", kernel->name,
                         kernel->registers, kernel->spill_bytes, kernel->shared_bytes);
    for (const KernelFigures *kernel = before; kernel->name; kernel++)
        if (!kernels_have(after, kernel) && !is_among(changes, kernel))
            words_printf(lines, "%s: gone", kernel->name);
}

/* Adds a line for each kernel that belongs in the section, and one for the file. */
static void describe_figures(GPtrArray *lines, Section section, const Comparison *comparison,
                             const Pair *pair)
{
    g_autoptr(GArray) changes = pair_kernel_changes(pair);
    guint told = 0;
    for (guint i = 0; i < changes->len; i++) {
        const KernelChange *change = &g_array_index(changes, KernelChange, i);
        Section own = change->worse & WORSE_EMPTIED         ? SECTION_LOST
                      : change->worse & comparison->fail_on ? SECTION_WORSE
                      : change->in_code                     ? SECTION_CODE
                                                            : SECTION_FIGURES;
        told |= change->before->spill_bytes != change->after->spill_bytes ? WORSE_SPILLS : 0;
        g_autofree char *text = own == section ? kernel_change_describe(change, "spill bytes") : NULL;
        if (text)
            words_printf(lines, section == SECTION_LOST ? "%s had a body\tand %s" : "%s: %s",
                         change->after->name, text);
    }
    if (section == SECTION_CODE)
        describe_one_sided(lines, pair, changes);
    else if (section != SECTION_LOST && pair->before && pair->after)
        describe_file(lines, comparison, pair, section == SECTION_WORSE, told);
}

const char *section_title(Section section)
{
    static const char *const titles[SECTION_COUNT] = {
        [SECTION_LOST] = "Support lost",
        [SECTION_NEW_FAILURES] = "New failures",
        [SECTION_WORSE] = "Worse, by --fail-on",
        [SECTION_SLOWER] = "Slower",
        [SECTION_FASTER] = "Faster",
        [SECTION_GAINED] = "Support gained",
        [SECTION_REMOVED] = "Removed or renamed",
        [SECTION_KNOWN] = "Fails on both sides",
        [SECTION_CODE] = "Machine code changed",
        [SECTION_FIGURES] = "Other changes",
    };
    return titles[section];
}

gboolean section_holds(Section section, const Pair *pair)
{
    static const Support supports[] = {[SECTION_LOST] = SUPPORT_LOST,
                                       [SECTION_NEW_FAILURES] = SUPPORT_NEW_FAILURE,
                                       [SECTION_GAINED] = SUPPORT_GAINED,
                                       [SECTION_REMOVED] = SUPPORT_REMOVED};
    if (section == SECTION_SLOWER || section == SECTION_FASTER)
        return pair->shift.speed == (section == SECTION_SLOWER ? SPEED_SLOWER : SPEED_FASTER);
    if (section == SECTION_WORSE)
        return (pair->worse & ~(guint)WORSE_EMPTIED) != 0;
    if (section == SECTION_KNOWN)
        return pair_fails_on_both(pair);
    return section >= SECTION_CODE || pair->support == supports[section];
}

Cell pair_subject(const Comparison *comparison, const Pair *pair)
{
    Cell subject = *(pair->after ? pair->after : pair->before);
    FOR_EACH_AXIS (axis, pair->before && pair->after && !pair->after->key[AXIS_GPU] ? AXES_RUN : 0)
        subject.key[axis] = pair->before->key[axis];
    if (pair->value)
        subject.key[comparison->across] = pair->value;
    return subject;
}

static char *describe_state(const Cell *cell)
{
    if (!cell || cell->verdict == VERDICT_FLAKY)
        return g_strdup(cell ? "flaky" : "absent");
    if (cell->cause)
        return g_strdup_printf("%s (%s)", outcome_name(cell->outcome), cause_name(cell->cause));
    if (cell->outcome == OUTCOME_PASSED && cell->key[AXIS_AS])
        return g_strconcat("ran as ", cell_as_name(cell), NULL);
    return g_strdup(cell->outcome == OUTCOME_BUILT ? "compiles, not run" : outcome_name(cell->outcome));
}

static char *describe_after(const Pair *pair)
{
    g_autofree char *state = describe_state(pair->after),
                    *errors = text_list_join("; ", pair_new_errors(pair));
    return g_strdelimit(g_strjoin(", now with: ", state, errors, NULL), "\t", ' ');
}

static char *describe_shift(const Pair *pair)
{
    gboolean busy = pair->before->timing.gpu_busy || pair->after->timing.gpu_busy;
    g_autofree char *what =
        cell_is_bench(pair->after) ? bench_change_describe(pair->before, pair->after) : NULL;
    return g_strdup_printf("%+.1f%% ± %.1f%%%s%s%s", 100 * pair->shift.change, 100 * pair->shift.margin,
                           busy ? ", GPU busy" : "", what && *what ? "; " : "", what ?: "");
}

GPtrArray *section_describe(Section section, const Comparison *comparison, const Pair *pair)
{
    GPtrArray *lines = words_new();
    if (section == SECTION_SLOWER || section == SECTION_FASTER) {
        g_autofree char *shift = describe_shift(pair);
        words_printf(lines, "%.4g ms\t%.4g ms\t%s", pair->shift.before_ms, pair->shift.after_ms, shift);
    } else if (section >= SECTION_CODE || section == SECTION_WORSE || pair->worse & WORSE_EMPTIED) {
        describe_figures(lines, section, comparison, pair);
    } else {
        g_autofree char *before = describe_state(pair->before), *after = describe_after(pair);
        words_printf(lines, "%s\t%s", before, after);
    }
    return lines;
}

char *pair_describe(const Comparison *comparison, const Pair *pair)
{
    g_autoptr(GPtrArray) parts = words_new();
    describe_figures(parts, SECTION_LOST, comparison, pair);
    for (guint i = 0; i < parts->len; i++)
        g_strdelimit(parts->pdata[i], "\t", ' ');
    if (pair->support != SUPPORT_SAME && !parts->len) {
        g_autofree char *before = describe_state(pair->before), *after = describe_after(pair);
        words_printf(parts, "%s -> %s", before, after);
    }
    if (pair->shift.speed != SPEED_UNTIMED) {
        g_autofree char *shift = describe_shift(pair);
        words_printf(parts, "%.4g ms -> %.4g ms, %s", pair->shift.before_ms, pair->shift.after_ms, shift);
    }
    describe_figures(parts, SECTION_WORSE, comparison, pair);
    guint first = parts->len;
    describe_figures(parts, SECTION_CODE, comparison, pair);
    for (guint i = first; i < parts->len; i++) {
        g_autofree char *line = parts->pdata[i];
        parts->pdata[i] = g_strconcat("machine code of ", line, NULL);
    }
    describe_figures(parts, SECTION_FIGURES, comparison, pair);
    return words_join("; ", parts);
}

char *comparison_summary(const Comparison *comparison)
{
    guint counts[SECTION_CODE] = {0}, timed = comparison->timed_alike;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        timed += pair->shift.speed != SPEED_UNTIMED;
        for (Section section = 0; section < SECTION_CODE; section++)
            counts[section] += (guint)section_holds(section, pair);
    }
    g_autofree char *common = wording_count(comparison->common, "cell");
    Cell base = {0};
    if (comparison->base)
        base.key[comparison->across] = comparison->base;
    g_autofree char *against = wording_axes(&base, AXES(comparison->across));
    g_autofree char *speed =
        timed ? g_strdup_printf("of %u timed, %u slower and %u faster by over %g%% and the noise", timed,
                                counts[SECTION_SLOWER], counts[SECTION_FASTER], 100 * comparison->threshold)
              : g_strdup("no times to compare");
    g_autoptr(GString) more = g_string_new(NULL);
    if (counts[SECTION_NEW_FAILURES])
        g_string_append_printf(more, ", %u newly failing", counts[SECTION_NEW_FAILURES]);
    if (comparison->against && counts[SECTION_KNOWN])
        g_string_append_printf(more, ", %u failing on both sides", counts[SECTION_KNOWN]);
    if (comparison->fail_on)
        g_string_append_printf(more, ", %u worse by --fail-on", counts[SECTION_WORSE]);
    if (comparison->untried)
        g_string_append_printf(more, ", %u not tried", comparison->untried);
    g_autofree char *shipped = shipments_describe_failures(comparison->shipped);
    if (shipped)
        g_string_append_printf(more, "; in the shipped files, %s", shipped);
    const char *verdict = comparison->incomplete ? "Incomplete"
                          : comparison->failing  ? "Regression"
                                                 : "No regression";
    return g_strdup_printf("%s in %s compared%s%s: %u lost, %u gained%s; %s.", verdict, common,
                           *against ? " with " : "", against, counts[SECTION_LOST], counts[SECTION_GAINED],
                           more->str, speed);
}
