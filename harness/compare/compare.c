#include "compare/compare.h"

#include "base/text.h"
#include "compare/notes.h"
#include "compare/shipments.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "results/gpu_support.h"
#include "results/groups.h"
#include "results/status.h"
#include "results/untried.h"

/* Pairs the cells of one side with those of the other. */
typedef struct {
    Comparison *comparison; /* gets the pairs */
    const CompareOptions *options;
    Axes ignored;       /* those that need not match */
    GHashTable *units;  /* within a call: the later side's cells, by unit */
    GHashTable *paired; /* within a call: those of them that have found a counterpart */
    const UntriedIndex *left_before, *left_after; /* within a call: what each side did not try */
    const Shipments *shipments;                   /* within a call */
    GHashTable *names;                            /* between commits: the `kernel` of each later cell */
    gboolean has_tests;                           /* likewise: they show that a suite ran its course */
} Pairing;

static gboolean ignores(const Pairing *pairing, Axis axis)
{
    return (pairing->ignored & AXES(axis)) != 0;
}

static gboolean agree(const Pairing *pairing, Axis axis, const Cell *a, const Cell *b)
{
    return ignores(pairing, axis) || a->key[axis] == b->key[axis];
}

static Cell unit_key(const Pairing *pairing, const Cell *cell, gboolean earlier)
{
    Cell key = earlier ? shipments_follow(pairing->shipments, cell) : cell_coarse(cell);
    return cell_key_on(&key, AXES_UNIT & ~pairing->ignored);
}

/* Whether a cell may have another `unit_key` than the one before it. Most have the same. */
static gboolean starts_unit(const GPtrArray *cells, guint i)
{
    const Cell *cell = cells->pdata[i], *last = i ? cells->pdata[i - 1] : NULL;
    return !last || cell->log || last->log || !axes_agree(AXES_UNIT, cell, last);
}

static GHashTable *index_units(const Pairing *pairing, const GPtrArray *cells, gboolean earlier)
{
    GHashTable *units = keys_new((GDestroyNotify)g_ptr_array_unref);
    GPtrArray *unit = NULL;
    for (guint i = 0; i < cells->len; i++) {
        if (starts_unit(cells, i))
            unit = keys_list(units, unit_key(pairing, cells->pdata[i], earlier));
        g_ptr_array_add(unit, cells->pdata[i]);
    }
    return units;
}

/* The target `host` suits every GPU. */
static gboolean cell_suits(const Cell *cell, int arch)
{
    Target target = cell_target(cell);
    return !target.arch || load_predict(target, 0, arch, 0) != LOAD_NO_IMAGE;
}

static gboolean still_served(const GPtrArray *unit, int arch)
{
    for (guint i = 0; unit && i < unit->len; i++)
        if (pair_level(unit->pdata[i]) != EVIDENCE_FAILS && cell_suits(unit->pdata[i], arch))
            return TRUE;
    return FALSE;
}

static gboolean is_loaded_by(const Cell *cell, const GPtrArray *unit, int arch)
{
    g_autoptr(TargetSet) targets = target_set_new();
    for (guint i = 0; i < unit->len; i++)
        if (pair_level(unit->pdata[i]) != EVIDENCE_FAILS)
            target_set_add(targets, cell_target(unit->pdata[i]));
    Target chosen;
    load_choose(targets, 0, arch, 0, &chosen);
    return cell_target(cell).arch == arch || target_compare(chosen, cell_target(cell)) == 0;
}

/* An image that is gone matters to a GPU if it was made for it, or if nothing else serves it now. Otherwise
 * dropping compute_52 would count against every later GPU. */
static gboolean matters_to(const Pair *pair, const GPtrArray *unit, int arch)
{
    const Cell *after = pair->after, *before = pair->before ? pair->before : after;
    if (!cell_suits(before, arch))
        return FALSE;
    if (pair->worse && is_loaded_by(after, unit, arch))
        return TRUE;
    if (after && !outcome_is_unbuilt(after->outcome))
        return cell_gpu_arch(before->gpu_arch ? before : after) == arch;
    return !cell_target(before).arch || cell_target(before).arch == arch || !still_served(unit, arch);
}

static gboolean is_gated(const Pairing *pairing, const Pair *pair, const GPtrArray *unit)
{
    const TargetSet *require = pairing->options->require;
    for (guint i = 0; require && i < require->len; i++)
        if (matters_to(pair, unit, target_set_at(require, i).arch))
            return TRUE;
    return !require;
}

/* Whether `cell` got less far than `other` only because its run was stopped. It may be NULL. */
static gboolean was_left(const UntriedIndex *left, const Cell *cell, const Cell *other)
{
    return (!cell || cell->outcome == OUTCOME_BUILT) && pair_level(other) > pair_level(cell) &&
           untried_covers(left, other);
}

/* Tests are also absent where their command skipped itself, or failed before it came to them. */
static gboolean shows_suite_ran(const Cell *cell)
{
    if (cell->kind == KIND_TEST)
        return outcome_is_failure(cell->outcome);
    return cell->kind == KIND_TEST_COMMAND &&
           (cell->outcome == OUTCOME_PASSED ||
            (cell->outcome == OUTCOME_BUILT && !cell->key[AXIS_AS] && cell->reason_code != REASON_SKIPPED));
}

/* A change may delete or rename a test or a file. A project's sources are judged by what it ships. */
static gboolean was_removed(const Pairing *pairing, const Cell *before)
{
    return pairing->names && !g_hash_table_contains(pairing->names, before->key[AXIS_KERNEL]) &&
           (before->kind == KIND_TEST ? pairing->has_tests : before->kind == KIND_SOURCE && !before->log);
}

static void add_pair(Pairing *pairing, const Cell *before, const Cell *after, const GPtrArray *unit)
{
    gboolean left =
        was_left(pairing->left_after, after, before) || was_left(pairing->left_before, before, after);
    if (left && (!before || !after))
        return;
    Pair pair = pair_judge(before, after, left, pairing->options->threshold, pairing->options->fail_on);
    pair.support = !after && was_removed(pairing, before) ? SUPPORT_REMOVED : pair.support;
    pair.fails = pair_is_worse(&pair) && is_gated(pairing, &pair, unit);
    g_array_append_val(pairing->comparison->pairs, pair);
    pairing->comparison->common += before && after;
    pairing->comparison->failing += (guint)pair.fails;
    g_hash_table_add(pairing->paired, (gpointer)after);
}

/* 0 for no counterpart. Two patch levels of one toolkit can share a run, so the very same key comes first. */
static int closeness(const Pairing *pairing, const Cell *before, const Cell *after)
{
    if (!agree(pairing, AXIS_TARGET, before, after))
        return 0;
    if (!axes_agree((AXES(AXIS_GPU) | AXES(AXIS_AS)) & ~pairing->ignored, before, after))
        return !before->key[AXIS_GPU] || !after->key[AXIS_GPU];
    /* A cell of format 2 has no product, and pairs with every one of its capability. */
    if (before->key[AXIS_PRODUCT] && after->key[AXIS_PRODUCT] && !agree(pairing, AXIS_PRODUCT, before, after))
        return 0;
    if (cell_key_equal(before, after))
        return 4;
    /* Drivers go by their branch, and a record of format 1 names none. */
    const char *was = before->key[AXIS_DRIVER], *is = after->key[AXIS_DRIVER];
    if (was && is && g_ascii_strtoull(was, NULL, 10) == g_ascii_strtoull(is, NULL, 10))
        return 3;
    return ignores(pairing, AXIS_DRIVER) || !was || !is ? 2 : 0;
}

static gboolean builds_on_other_gpu(const Pairing *pairing, const Cell *before, const GPtrArray *unit)
{
    for (guint i = 0; unit && i < unit->len; i++)
        if (agree(pairing, AXIS_TARGET, before, unit->pdata[i]))
            return TRUE;
    return FALSE;
}

static void pair_cell(Pairing *pairing, const Cell *before, const GPtrArray *unit)
{
    int best = 0;
    guint first = 0, last = 0;
    for (guint i = 0; unit && i < unit->len; i++) {
        int own = agree(pairing, AXIS_TARGET, before, unit->pdata[i])
                      ? closeness(pairing, before, unit->pdata[i])
                      : 0;
        first = own > best ? i : first;
        last = own >= best ? i : last;
        best = MAX(best, own);
    }
    for (guint i = first; best > 0 && i <= last; i++)
        if (closeness(pairing, before, unit->pdata[i]) == best)
            add_pair(pairing, before, unit->pdata[i], unit);
    /* Between targets, a toolchain that was not asked for both has lost nothing. */
    if (best == 0 && !ignores(pairing, AXIS_TARGET) &&
        !shipments_answer_for(pairing->shipments, before, unit) &&
        (pair_level(before) >= EVIDENCE_RAN_AS ||
         (pair_level(before) == EVIDENCE_COMPILES && !builds_on_other_gpu(pairing, before, unit))))
        add_pair(pairing, before, NULL, unit);
}

/* A failure to build may stand beside a pass from another run, which took the counterpart for itself. */
static void pair_leftover(Pairing *pairing, GHashTable *old_units, const Cell *after)
{
    Cell key = unit_key(pairing, after, FALSE);
    const GPtrArray *unit = g_hash_table_lookup(pairing->units, &key),
                    *old = g_hash_table_lookup(old_units, &key);
    const Cell *before = NULL;
    for (guint i = 0; old && i < old->len && pair_level(after) == EVIDENCE_FAILS; i++)
        if (closeness(pairing, old->pdata[i], after) &&
            (!before || pair_level(old->pdata[i]) > pair_level(before)))
            before = old->pdata[i];
    if (before || pair_level(after) != EVIDENCE_FAILS || verdict_is_unexpected(after->verdict))
        add_pair(pairing, before, after, unit);
}

/* Between the values of an axis, a side's untried cells are those that have its value, or none. */
static UntriedIndex *index_untried(const Pairing *pairing, const Results *results, const GPtrArray *side)
{
    Axis across = pairing->comparison->across;
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < results->untried->len; i++) {
        Cell *cell = results->untried->pdata[i];
        if (across == AXIS_COUNT || !cell->key[across] || axes_agree(AXES(across), cell, side->pdata[0]))
            g_ptr_array_add(own, cell);
    }
    return untried_index_new(own, pairing->ignored);
}

static void pairing_add_sides(Pairing *pairing, const Results *old_run, const GPtrArray *before,
                              const Results *new_run, const GPtrArray *after)
{
    g_autoptr(UntriedIndex) left_before = index_untried(pairing, old_run, before),
                            left_after = index_untried(pairing, new_run, after);
    pairing->left_before = left_before;
    pairing->left_after = left_after;
    g_autoptr(Shipments) shipments =
        shipments_compare(pairing->comparison, before, after, pairing->ignored, pairing->options);
    pairing->shipments = shipments;
    g_autoptr(GHashTable) units = index_units(pairing, after, FALSE),
                          old_units = index_units(pairing, before, TRUE);
    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    pairing->units = units;
    pairing->paired = paired;
    guint first = pairing->comparison->pairs->len;
    const GPtrArray *unit = NULL;
    for (guint i = 0; i < before->len; i++) {
        if (starts_unit(before, i)) {
            Cell key = unit_key(pairing, before->pdata[i], TRUE);
            unit = g_hash_table_lookup(units, &key);
        }
        pair_cell(pairing, before->pdata[i], unit);
    }
    for (guint i = 0; i < after->len && !ignores(pairing, AXIS_TARGET); i++)
        if (!g_hash_table_contains(paired, after->pdata[i]))
            pair_leftover(pairing, old_units, after->pdata[i]);
    Axis across = pairing->comparison->across;
    for (guint i = first; across != AXIS_COUNT && i < pairing->comparison->pairs->len; i++)
        g_array_index(pairing->comparison->pairs, Pair, i).value =
            ((const Cell *)after->pdata[0])->key[across];
}

static Comparison *comparison_new(const CompareOptions *options, Axis across)
{
    Comparison comparison = {.pairs = g_array_new(FALSE, FALSE, sizeof(Pair)),
                             .notes = words_new(),
                             .threshold = options->threshold,
                             .fail_on = options->fail_on,
                             .across = across,
                             .against = options->against,
                             .common = options->alike.cells,
                             .timed_alike = options->alike.timed};
    return g_memdup2(&comparison, sizeof comparison);
}

void comparison_free(Comparison *comparison)
{
    g_array_unref(comparison->pairs);
    g_ptr_array_unref(comparison->notes);
    g_clear_pointer(&comparison->shipped, g_ptr_array_unref);
    g_free(comparison);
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
    if (comparison->common == 0 && comparison->untried && !comparison->against) {
        error_set(error, STATUS_ENVIRONMENT,
                  "there is no cell in common, and %u were not tried; finish the run with --resume",
                  comparison->untried);
        return NULL;
    }
    if (comparison->common == 0 && !comparison->against) {
        error_set(error, STATUS_INPUT,
                  "there is no cell in common: cells match on kernel, toolkit, cub, host_cxx, "
                  "std, flags, target, gpu, as and product%s",
                  comparison->across != AXIS_COUNT
                      ? ", except for the axis compared"
                      : "; where the runs differ in one of those, join the files and use --across");
        return NULL;
    }
    if (!comparison->shipped && !comparison->failing &&
        (options->conditions.driver || options->conditions.no_jit)) {
        error_set(error, STATUS_INPUT,
                  "--driver and --no-jit need the files that a project ships, and these results do not both "
                  "record some");
        return NULL;
    }
    notes_add_pairs(comparison);
    return check_required(comparison, options->require, error) ? g_steal_pointer(&comparison) : NULL;
}

static gboolean has_several_drivers(const Results *results)
{
    return results->cells->len > 0 && ((const Cell *)results->cells->pdata[0])->among_drivers;
}

Comparison *compare_runs(const Results *before, const Results *after, const CompareOptions *options,
                         GError **error)
{
    Pairing pairing = {.comparison = comparison_new(options, AXIS_COUNT), .options = options};
    notes_add_missing(pairing.comparison, before, "The old run");
    notes_add_missing(pairing.comparison, after, "The new run");
    pairing.ignored = has_several_drivers(before) || has_several_drivers(after) ? 0 : AXES(AXIS_DRIVER);
    g_autoptr(GHashTable) names = pairing.names = options->against ? g_hash_table_new(NULL, NULL) : NULL;
    for (guint i = 0; names && i < after->cells->len; i++) {
        const Cell *cell = after->cells->pdata[i];
        g_hash_table_add(names, (char *)cell->key[AXIS_KERNEL]);
        pairing.has_tests |= shows_suite_ran(cell);
    }
    pairing_add_sides(&pairing, before, before->cells, after, after->cells);
    if (!pairing.comparison->failing && !options->against && results_status(after) == STATUS_UNEXPECTED)
        words_add(
            pairing.comparison->notes,
            "The new run is no worse, but it has unexpected outcomes of its own; see `archproof report`.",
            NULL);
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
    g_autoptr(GString) values = g_string_new(NULL);
    const GPtrArray *found = NULL;
    guint matches = 0;
    for (guint i = 0; i < sides->len; i++) {
        const GPtrArray *side = sides->pdata[i];
        g_string_append_printf(values, "%s`%s`", i ? ", " : "", ((const Cell *)side->pdata[0])->key[axis]);
        if (axis_value_matches(axis, ((const Cell *)side->pdata[0])->key[axis], base)) {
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
    notes_add_missing(pairing.comparison, results, "The run");
    if (axis == AXIS_GPU)
        words_add(pairing.comparison->notes, "Times from different GPU models are never compared.", NULL);
    for (guint i = 0; i < sides->len; i++) {
        const GPtrArray *after = sides->pdata[i];
        /* Each toolkit picks a host compiler that it accepts. */
        gboolean own_compiler =
            axis == AXIS_TOOLKIT && !((axes_varying(before) | axes_varying(after)) & AXES(AXIS_HOST_CXX));
        pairing.ignored = (AXES(axis) & AXES_AS ? AXES_AS : AXES(axis)) |
                          (own_compiler ? AXES(AXIS_HOST_CXX) : 0) |
                          (has_several_drivers(results) ? 0 : AXES(AXIS_DRIVER));
        if (after != before)
            pairing_add_sides(&pairing, results, before, results, after);
    }
    return conclude(pairing.comparison, options, error);
}

Status comparison_status(const Comparison *comparison)
{
    if (comparison->incomplete)
        return STATUS_ENVIRONMENT;
    return comparison->failing ? STATUS_UNEXPECTED : STATUS_OK;
}
