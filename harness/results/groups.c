#include "results/groups.h"

gboolean axes_agree(Axes axes, const Cell *a, const Cell *b)
{
    FOR_EACH_AXIS (axis, axes)
        if (a->key[axis] != b->key[axis])
            return FALSE;
    return TRUE;
}

/* A file that is compiled in several ways has "-o OUTPUT" before the toolchain's flags. */
gboolean cell_shares_build(const Cell *cell, const Cell *whole)
{
    const char *flags = cell->key[AXIS_FLAGS];
    if (g_str_has_prefix(flags, "-o "))
        flags = strstr(flags + 2, " -") ? strstr(flags + 2, " -") + 1 : "";
    return axes_agree(AXES_TOOLCHAIN & ~AXES(AXIS_FLAGS), cell, whole) &&
           strcmp(flags, whole->key[AXIS_FLAGS]) == 0;
}

Axes axes_varying(const GPtrArray *cells)
{
    const char *seen[AXIS_COUNT] = {NULL};
    Axes varying = 0;
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        FOR_EACH_AXIS (axis, AXES_ALL) {
            if (!seen[axis])
                seen[axis] = cell->key[axis];
            else if (cell->key[axis] && cell->key[axis] != seen[axis] &&
                     (axis != AXIS_DRIVER || cell->among_drivers))
                varying |= AXES(axis);
        }
    }
    /* `future` has no product, and yet differs from one. */
    return varying & AXES(AXIS_AS) && seen[AXIS_PRODUCT] ? varying | AXES_AS : varying;
}

const Cell *groups_first(const Groups *groups, guint group)
{
    const GPtrArray *cells = groups->pdata[group];
    return cells->pdata[0];
}

static Groups *groups_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *start_group(Groups *groups, GHashTable *by_key, gpointer key)
{
    GPtrArray *group = g_ptr_array_new();
    g_ptr_array_add(groups, group);
    g_hash_table_insert(by_key, key, group);
    return group;
}

static int compare_groups(gconstpointer a, gconstpointer b, gpointer axes)
{
    const Cell *left = (*(GPtrArray *const *)a)->pdata[0], *right = (*(GPtrArray *const *)b)->pdata[0];
    FOR_EACH_AXIS (axis, *(Axes *)axes)
        if (left->key[axis] != right->key[axis])
            return axis_value_compare(axis, left->key[axis], right->key[axis]);
    return 0;
}

Groups *groups_by_axes(const GPtrArray *cells, Axes axes)
{
    Groups *groups = groups_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(cell_key_hash, cell_key_equal, g_free, NULL);
    for (guint i = 0; i < cells->len; i++) {
        Cell *cell = cells->pdata[i], probe = cell_key_on(cell, axes);
        GPtrArray *group = g_hash_table_lookup(by_key, &probe);
        g_ptr_array_add(group ? group : start_group(groups, by_key, g_memdup2(probe.key, sizeof probe.key)),
                        cell);
    }
    g_ptr_array_sort_with_data(groups, compare_groups, &axes);
    return groups;
}

Groups *groups_by_key(const GPtrArray *cells, char *(*key)(const Cell *cell))
{
    Groups *groups = groups_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < cells->len; i++) {
        g_autofree char *text = key(cells->pdata[i]);
        if (!text)
            continue;
        GPtrArray *group = g_hash_table_lookup(by_key, text);
        g_ptr_array_add(group ? group : start_group(groups, by_key, g_strdup(text)), cells->pdata[i]);
    }
    return groups;
}
