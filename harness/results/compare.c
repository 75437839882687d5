#include "results/compare.h"

#include "base/text.h"
#include "cuda/facts.h"
#include "results/expect.h"
#include "results/pairing.h"

static Comparison *comparison_new(const CompareOptions *options, Axis across)
{
    Comparison comparison = {.pairs = g_array_new(FALSE, FALSE, sizeof(Pair)),
                             .notes = words_new(),
                             .threshold = options->threshold,
                             .across = across};
    return g_memdup2(&comparison, sizeof comparison);
}

void comparison_free(Comparison *comparison)
{
    g_array_unref(comparison->pairs);
    g_ptr_array_unref(comparison->notes);
    g_free(comparison);
}

static void note_missing(Comparison *comparison, const Results *results, const char *name)
{
    for (guint i = 0; i < results->missing->len; i++)
        words_printf(comparison->notes, "%s lacks %s.", name, (char *)results->missing->pdata[i]);
    comparison->incomplete |= results->missing->len > 0;
}

static void note_timings(Comparison *comparison)
{
    guint one_sided = 0, busy = 0, noisy = 0;
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (!pair->both_passed)
            continue;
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
    if (busy)
        words_printf(comparison->notes, "Cells timed while the GPU had other work: %u.", busy);
}

/* A gate that covers nothing must not pass. */
static gboolean check_required(const Comparison *comparison, const TargetSet *require, GError **error)
{
    gboolean covers = !require;
    for (guint i = 0; require && i < require->len; i++) {
        int arch = target_set_at(require, i).arch;
        gboolean served = FALSE;
        for (guint j = 0; j < comparison->pairs->len && !served; j++) {
            const Cell *before = g_array_index(comparison->pairs, Pair, j).before;
            served = before && cell_suits(before, arch);
        }
        if (!served && (i == 0 || target_set_at(require, i - 1).arch != arch))
            words_printf(comparison->notes, "No target compared suits the required GPU %s.",
                         facts_arch_name(arch));
        covers |= served;
    }
    return covers || error_set(error, STATUS_INPUT, "no target compared suits any GPU in --require");
}

static Comparison *conclude(Comparison *taken, const CompareOptions *options, GError **error)
{
    g_autoptr(Comparison) comparison = taken;
    if (comparison->common == 0) {
        error_set(error, STATUS_INPUT,
                  "there is no cell in common: cells match on kernel, toolkit, cub, host_cxx, "
                  "std, flags, target and gpu%s",
                  comparison->across != AXIS_COUNT
                      ? ", except for the axis compared"
                      : "; where the runs differ in one of those, join the files and use --across");
        return NULL;
    }
    note_timings(comparison);
    return check_required(comparison, options->require, error) ? g_steal_pointer(&comparison) : NULL;
}

Comparison *compare_runs(const Results *before, const Results *after, const CompareOptions *options,
                         GError **error)
{
    Pairing pairing = {.comparison = comparison_new(options, AXIS_COUNT), .options = options};
    note_missing(pairing.comparison, before, "The old run");
    note_missing(pairing.comparison, after, "The new run");
    pairing_add_sides(&pairing, before->cells, after->cells);
    return conclude(pairing.comparison, options, error);
}

/* The cells for each of the axis's values, in order. Having no GPU is not a value. */
static Groups *split_sides(const Results *results, Axis axis)
{
    Groups *sides = groups_by_axes(results->cells, AXES(axis));
    if (sides->len > 0 && !groups_first(sides, 0)->key[axis])
        g_ptr_array_remove_index(sides, 0);
    return sides;
}

static const GPtrArray *find_base(const GPtrArray *sides, Axis axis, const char *base, GError **error)
{
    CellPattern pattern = {0};
    pattern.axis[axis] = base;
    g_autoptr(GString) values = g_string_new(NULL);
    const GPtrArray *found = NULL;
    guint matches = 0;
    for (guint i = 0; i < sides->len; i++) {
        const GPtrArray *side = sides->pdata[i];
        g_string_append_printf(values, "%s`%s`", i ? ", " : "", ((const Cell *)side->pdata[0])->key[axis]);
        if (cell_pattern_matches(&pattern, side->pdata[0])) {
            found = side;
            matches++;
        }
    }
    if (sides->len < 2)
        error_set(error, STATUS_INPUT, "--across %s needs two values of it, and the results have %s",
                  axis_name(axis), sides->len ? values->str : "none");
    else if (matches != 1)
        error_set(error, STATUS_INPUT, "--base `%s` matches %s %s in the results, which have %.1000s", base,
                  matches ? "more than one" : "no", axis_name(axis), values->str);
    return sides->len >= 2 && matches == 1 ? found : NULL;
}

Comparison *compare_across(const Results *results, Axis axis, const char *base, const CompareOptions *options,
                           GError **error)
{
    g_autoptr(GPtrArray) sides = split_sides(results, axis);
    const GPtrArray *before = find_base(sides, axis, base, error);
    if (!before)
        return NULL;
    Pairing pairing = {.comparison = comparison_new(options, axis), .options = options};
    pairing.comparison->base = ((const Cell *)before->pdata[0])->key[axis];
    note_missing(pairing.comparison, results, "The run");
    if (axis == AXIS_GPU)
        words_add(pairing.comparison->notes, "Times from different GPU models are never compared.", NULL);
    for (guint i = 0; i < sides->len; i++) {
        const GPtrArray *after = sides->pdata[i];
        /* Each toolkit picks a host compiler that it accepts. */
        gboolean own_compiler =
            axis == AXIS_TOOLKIT && !((axes_varying(before) | axes_varying(after)) & AXES(AXIS_HOST_CXX));
        pairing.ignored = AXES(axis) | (own_compiler ? AXES(AXIS_HOST_CXX) : 0);
        if (after != before)
            pairing_add_sides(&pairing, before, after);
    }
    return conclude(pairing.comparison, options, error);
}

Status comparison_status(const Comparison *comparison)
{
    if (comparison->incomplete)
        return STATUS_ENVIRONMENT;
    return comparison->failing ? STATUS_UNEXPECTED : STATUS_OK;
}
