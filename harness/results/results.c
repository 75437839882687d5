#include "results/results.h"

#include "results/groups.h"
#include "results/untried.h"

Results *results_new(void)
{
    Results *results = g_new(Results, 1);
    *results = (Results){
        .runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free),
        .cells = g_ptr_array_new_with_free_func(g_free),
        .missing = words_new(),
        .untried = g_ptr_array_new_with_free_func(g_free),
        .by_key = g_hash_table_new(cell_key_hash, cell_key_equal),
    };
    return results;
}

void results_free(Results *results)
{
    g_clear_pointer(&results->base, results_free);
    g_hash_table_unref(results->by_key);
    g_ptr_array_unref(results->missing);
    g_ptr_array_unref(results->untried);
    g_ptr_array_unref(results->cells);
    g_ptr_array_unref(results->runs);
    g_free(results);
}

void results_add(Results *results, const Cell *cell)
{
    Cell *kept = g_hash_table_lookup(results->by_key, cell);
    if (kept) {
        *kept = *cell;
        return;
    }
    kept = cell_copy(cell);
    g_ptr_array_add(results->cells, kept);
    g_hash_table_add(results->by_key, kept);
}

static int badness(const Cell *cell)
{
    gboolean unexpected = verdict_is_unexpected(cell->verdict) || verdict_is_unexpected(cell_verdict(cell));
    return OUTCOME_COUNT * unexpected + outcome_severity(cell->outcome);
}

void results_merge(Results *results, Results *from)
{
    if (!results->cells->len) {
        Results empty = *results;
        results->cells = g_steal_pointer(&from->cells);
        results->by_key = g_steal_pointer(&from->by_key);
        from->cells = empty.cells;
        from->by_key = empty.by_key;
    }
    gsize count;
    g_autofree Cell **cells = (Cell **)g_ptr_array_steal(from->cells, &count);
    g_hash_table_remove_all(from->by_key);
    while (from->untried->len)
        g_ptr_array_add(results->untried,
                        g_ptr_array_steal_index_fast(from->untried, from->untried->len - 1));
    for (gsize i = 0; i < count; i++) {
        Cell *kept = g_hash_table_lookup(results->by_key, cells[i]);
        if (!kept) {
            g_ptr_array_add(results->cells, cells[i]);
            g_hash_table_add(results->by_key, cells[i]);
            continue;
        }
        if (badness(cells[i]) >= badness(kept))
            *kept = *cells[i];
        g_free(cells[i]);
    }
}

void results_retract(Results *results, const Cell *cell)
{
    for (guint i = results->cells->len; i-- > 0;) {
        if (axes_agree(AXES_BUILD, cell, results->cells->pdata[i])) {
            g_hash_table_remove(results->by_key, results->cells->pdata[i]);
            g_ptr_array_remove_index_fast(results->cells, i);
        }
    }
}

static void mark_drivers(const GPtrArray *cells)
{
    g_autoptr(GHashTable) drivers = g_hash_table_new(NULL, NULL); /* a GPU's name to its last driver */
    gboolean several = FALSE;
    for (guint i = 0; i < cells->len && !several; i++) {
        const char *const *key = ((const Cell *)cells->pdata[i])->key;
        const char *last = g_hash_table_lookup(drivers, key[AXIS_GPU]);
        several = last && key[AXIS_DRIVER] && last != key[AXIS_DRIVER];
        g_hash_table_insert(drivers, (char *)key[AXIS_GPU], (char *)(key[AXIS_DRIVER] ?: last));
    }
    for (guint i = 0; i < cells->len; i++)
        ((Cell *)cells->pdata[i])->among_drivers = several;
}

/* In key order, a cell with no GPU comes just before its runs. One as another GPU does not stand for a native
 * one. */
static gboolean gives_way(const Cell *cell, const Cell *next)
{
    if (cell->outcome != OUTCOME_BUILT || cell->key[AXIS_GPU] || next->key[AXIS_AS])
        return FALSE;
    Cell built = cell_key_on(next, AXES_BUILD);
    return cell_key_equal(cell, &built);
}

void results_finish(Results *results)
{
    cells_sort(results->cells);
    mark_drivers(results->cells);
    untried_settle(results->untried, results->cells);
    gsize count;
    g_autofree Cell **cells = (Cell **)g_ptr_array_steal(results->cells, &count);
    for (gsize i = 0; i < count; i++) {
        if (i + 1 < count && gives_way(cells[i], cells[i + 1])) {
            g_hash_table_remove(results->by_key, cells[i]);
            g_free(cells[i]);
            continue;
        }
        /* A record need not say why it is unexpected, and must not pass for that. */
        if (!verdict_is_unexpected(cells[i]->verdict))
            cells[i]->verdict = cell_verdict(cells[i]);
        g_ptr_array_add(results->cells, cells[i]);
    }
    workloads_link(results->cells);
}

gboolean results_are_whole(const Results *results)
{
    return !results->missing->len && !results->untried->len;
}
