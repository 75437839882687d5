#include "results/untried.h"

#include "results/groups.h"

struct UntriedIndex {
    GHashTable *keys;
    Axes axes;
};

void untried_settle(GPtrArray *untried, const GPtrArray *cells)
{
    g_autoptr(GHashTable) seen = keys_new(NULL);
    for (guint i = 0; untried->len && i < cells->len; i++) {
        keys_add(seen, cell_key_on(cells->pdata[i], AXES_ALL));
        keys_add(seen, cell_key_on(cells->pdata[i], AXES_BUILD));
    }
    for (guint i = untried->len; i-- > 0;)
        if (!keys_add(seen, *(Cell *)untried->pdata[i]))
            g_ptr_array_remove_index_fast(untried, i);
    cells_sort(untried);
}

char *untried_describe(const GPtrArray *untried)
{
    if (!untried->len)
        return NULL;
    g_autoptr(GPtrArray) reasons = words_new();
    gboolean builds = FALSE;
    for (guint i = 0; i < untried->len; i++) {
        words_add_once(reasons, ((const Cell *)untried->pdata[i])->reason);
        builds |= ((const Cell *)untried->pdata[i])->kind == KIND_BUILD;
    }
    g_autofree char *why = words_join(" and ", reasons);
    return g_strdup_printf(
        "%u %s not tried%s, since %s", untried->len, untried->len == 1 ? "cell was" : "cells were",
        builds ? " (a project's build counts as one, with all its sources and tests)" : "", why);
}

/* A source's flags may name its output, so they do not tell a project's toolchains apart. */
static Cell key_of_toolchain(const UntriedIndex *index, const Cell *coarse)
{
    return cell_key_on(coarse, AXES_TOOLCHAIN & ~AXES(AXIS_FLAGS) & index->axes);
}

UntriedIndex *untried_index_new(const GPtrArray *untried, Axes ignored)
{
    UntriedIndex *index = g_new(UntriedIndex, 1);
    *index = (UntriedIndex){keys_new(NULL), AXES_ALL & ~AXES(AXIS_DRIVER) & ~AXES(AXIS_PRODUCT) & ~ignored};
    for (guint i = 0; i < untried->len; i++) {
        Cell coarse = cell_coarse(untried->pdata[i]);
        keys_add(index->keys, coarse.kind == KIND_BUILD ? key_of_toolchain(index, &coarse)
                                                        : cell_key_on(&coarse, index->axes));
    }
    return index;
}

void untried_index_free(UntriedIndex *index)
{
    g_hash_table_unref(index->keys);
    g_free(index);
}

gboolean untried_covers(const UntriedIndex *index, const Cell *cell)
{
    if (!g_hash_table_size(index->keys))
        return FALSE;
    Cell coarse = cell_coarse(cell);
    if (coarse.kind == KIND_TEST)
        cell_set_kind(&coarse, KIND_TEST_COMMAND, NULL);
    const Cell views[] = {cell_key_on(&coarse, index->axes), cell_key_on(&coarse, index->axes & AXES_BUILD),
                          key_of_toolchain(index, &coarse)};
    for (gsize i = 0; i < G_N_ELEMENTS(views); i++)
        if (g_hash_table_contains(index->keys, &views[i]))
            return TRUE;
    return FALSE;
}
