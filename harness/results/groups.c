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

gboolean axes_need_compiler(const GPtrArray *cells, Axes axes)
{
    g_autoptr(Groups) with = groups_by_axes(cells, axes),
                      without = groups_by_axes(cells, axes & ~AXES(AXIS_HOST_CXX));
    return without->len < with->len;
}

GPtrArray *cells_where(const GPtrArray *cells, gboolean (*test)(const Cell *cell))
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++)
        if (test(cells->pdata[i]))
            g_ptr_array_add(chosen, cells->pdata[i]);
    return chosen;
}

static int compare_cells(gconstpointer a, gconstpointer b)
{
    return cell_key_compare(*(const Cell *const *)a, *(const Cell *const *)b);
}

void cells_sort(GPtrArray *cells)
{
    g_ptr_array_sort(cells, compare_cells);
}

GHashTable *keys_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(cell_key_hash, cell_key_equal, g_free, free_value);
}

gboolean keys_add(GHashTable *keys, Cell cell)
{
    return g_hash_table_add(keys, g_memdup2(cell.key, sizeof cell.key));
}

GPtrArray *keys_list(GHashTable *keys, Cell cell)
{
    GPtrArray *list = g_hash_table_lookup(keys, &cell);
    if (!list)
        g_hash_table_insert(keys, g_memdup2(cell.key, sizeof cell.key), list = g_ptr_array_new());
    return list;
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
    g_autoptr(GHashTable) by_key = keys_new(NULL);
    for (guint i = 0; i < cells->len; i++) {
        GPtrArray *group = keys_list(by_key, cell_key_on(cells->pdata[i], axes));
        if (!group->len)
            g_ptr_array_add(groups, group);
        g_ptr_array_add(group, cells->pdata[i]);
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
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(by_key, g_steal_pointer(&text), group);
        }
        g_ptr_array_add(group, cells->pdata[i]);
    }
    return groups;
}
