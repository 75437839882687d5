#include "results/pairing.h"

#include "cuda/load.h"
#include "results/neighbours.h"

typedef enum { STANDING_FAILS, STANDING_COMPILES, STANDING_PASSES } Standing;

/* A cubin for another GPU cannot load, yet it did compile, and losing that is losing support. */
static Standing standing(const Cell *cell)
{
    if (!cell || cell->verdict == VERDICT_FLAKY)
        return STANDING_FAILS;
    if (cell->outcome == OUTCOME_PASSED)
        return STANDING_PASSES;
    return cell->outcome == OUTCOME_BUILT || cell_is_foreign(cell) ? STANDING_COMPILES : STANDING_FAILS;
}

static gboolean ignores(const Pairing *pairing, Axis axis)
{
    return (pairing->ignored & AXES(axis)) != 0;
}

static gboolean agree(const Pairing *pairing, Axis axis, const Cell *a, const Cell *b)
{
    return ignores(pairing, axis) || a->key[axis] == b->key[axis];
}

static Cell unit_key(const Pairing *pairing, const Cell *cell)
{
    Cell key = cell_coarse(cell);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (axis == AXIS_TARGET || axis == AXIS_GPU || ignores(pairing, axis))
            key.key[axis] = NULL;
    return key;
}

static GHashTable *index_units(const Pairing *pairing, const GPtrArray *cells)
{
    GHashTable *units =
        g_hash_table_new_full(cell_key_hash, cell_key_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < cells->len; i++) {
        Cell key = unit_key(pairing, cells->pdata[i]);
        if (!g_hash_table_contains(units, &key))
            g_hash_table_insert(units, g_memdup2(key.key, sizeof key.key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(units, &key), cells->pdata[i]);
    }
    return units;
}

gboolean cell_suits(const Cell *cell, int arch)
{
    Target target = cell_target(cell);
    return !target.arch || load_predict(target, 0, arch, 0) != LOAD_NO_IMAGE;
}

static gboolean still_served(const GPtrArray *unit, int arch)
{
    for (guint i = 0; unit && i < unit->len; i++)
        if (standing(unit->pdata[i]) != STANDING_FAILS && cell_suits(unit->pdata[i], arch))
            return TRUE;
    return FALSE;
}

/* An image that is gone matters to a GPU if it was made for it, or if nothing else serves it now. Otherwise
 * dropping compute_52 would count against every later GPU. */
static gboolean matters_to(const Pair *pair, const GPtrArray *unit, int arch)
{
    const Cell *before = pair->before, *after = pair->after;
    if (!cell_suits(before, arch))
        return FALSE;
    if (after && !outcome_is_unbuilt(after->outcome))
        return (before->gpu_arch ? before->gpu_arch : after->gpu_arch) == arch;
    return cell_target(before).arch == arch || !still_served(unit, arch);
}

static gboolean is_gated(const Pairing *pairing, const Pair *pair, const GPtrArray *unit)
{
    const TargetSet *require = pairing->options->require;
    for (guint i = 0; require && i < require->len; i++)
        if (matters_to(pair, unit, target_set_at(require, i).arch))
            return TRUE;
    return !require;
}

static void add_pair(Pairing *pairing, const Cell *before, const Cell *after, const GPtrArray *unit)
{
    Pair pair = {.before = before, .after = after};
    if (standing(before) != standing(after))
        pair.support = standing(after) < standing(before) ? SUPPORT_LOST : SUPPORT_GAINED;
    pair.both_passed = standing(before) == STANDING_PASSES && standing(after) == STANDING_PASSES &&
                       before->key[AXIS_GPU] == after->key[AXIS_GPU];
    if (pair.both_passed)
        pair.shift = gate_judge(&before->timing, &after->timing, pairing->options->threshold);
    pair.fails =
        (pair.support == SUPPORT_LOST || pair.shift.speed == SPEED_SLOWER) && is_gated(pairing, &pair, unit);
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
    if (agree(pairing, AXIS_GPU, before, after))
        return cell_key_equal(before, after) ? 3 : 2;
    return !before->key[AXIS_GPU] || !after->key[AXIS_GPU];
}

static gboolean builds_elsewhere(const Pairing *pairing, const Cell *before, const GPtrArray *unit)
{
    for (guint i = 0; unit && i < unit->len; i++)
        if (agree(pairing, AXIS_TARGET, before, unit->pdata[i]))
            return TRUE;
    return FALSE;
}

static void pair_cell(Pairing *pairing, const Cell *before)
{
    Cell key = unit_key(pairing, before);
    const GPtrArray *unit = g_hash_table_lookup(pairing->units, &key);
    int best = 0;
    for (guint i = 0; unit && i < unit->len; i++)
        best = MAX(best, closeness(pairing, before, unit->pdata[i]));
    for (guint i = 0; best > 0 && i < unit->len; i++)
        if (closeness(pairing, before, unit->pdata[i]) == best)
            add_pair(pairing, before, unit->pdata[i], unit);
    /* Between targets, a toolchain that was not asked for both has lost nothing. */
    if (best == 0 && !ignores(pairing, AXIS_TARGET) &&
        (standing(before) == STANDING_PASSES ||
         (standing(before) == STANDING_COMPILES && !builds_elsewhere(pairing, before, unit))))
        add_pair(pairing, before, NULL, unit);
}

void pairing_add_sides(Pairing *pairing, const GPtrArray *before, const GPtrArray *after)
{
    g_autoptr(GHashTable) units = index_units(pairing, after);
    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    pairing->units = units;
    pairing->paired = paired;
    guint first = pairing->comparison->pairs->len;
    for (guint i = 0; i < before->len; i++)
        pair_cell(pairing, before->pdata[i]);
    for (guint i = 0; i < after->len && !ignores(pairing, AXIS_TARGET); i++)
        if (!g_hash_table_contains(paired, after->pdata[i]) && standing(after->pdata[i]) != STANDING_FAILS)
            add_pair(pairing, NULL, after->pdata[i], NULL);
    Axis across = pairing->comparison->across;
    for (guint i = first; across != AXIS_COUNT && i < pairing->comparison->pairs->len; i++)
        g_array_index(pairing->comparison->pairs, Pair, i).value =
            ((const Cell *)after->pdata[0])->key[across];
}
