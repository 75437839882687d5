#include "advice/adviser.h"

#include "base/text.h"
#include "causes/failures.h"
#include "results/groups.h"

/* A kernel may have thousands of flag sets, each with a failure, so a failure sees no more of them than it
 * needs. */
struct Adviser {
    GHashTable *by_flags; /* lists of cells, by a key of kernel and flags */
    GHashTable
        *by_kernel; /* lists of the cells that are the first, over all flags, to get as far as they do */
    GHashTable *tried;
    GHashTable *by_diagnostic; /* lists of the sources' cells that do not build */
    gboolean diagnosed;
};

static GPtrArray *index_list(GHashTable *lists, const Cell *cell, Axes axes)
{
    return keys_list(lists, cell_key_on(cell, axes));
}

static GHashTable *lists_new(void)
{
    return keys_new((GDestroyNotify)g_ptr_array_unref);
}

static void index_failure(GHashTable *by_diagnostic, Cell *cell)
{
    if (cell->kind != KIND_SOURCE || !cell->diagnostic)
        return;
    GPtrArray *list = g_hash_table_lookup(by_diagnostic, cell->diagnostic);
    if (!list)
        g_hash_table_insert(by_diagnostic, (gpointer)cell->diagnostic, list = g_ptr_array_new());
    g_ptr_array_add(list, cell);
}

Adviser *adviser_new(const Results *results)
{
    const GPtrArray *cells = results->cells;
    Adviser index = {lists_new(), lists_new(), failures_index_tried(cells),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref), FALSE};
    for (guint i = 0; i < results->runs->len; i++)
        index.diagnosed |= ((const Run *)results->runs->pdata[i])->diagnose;
    g_autoptr(GHashTable) firsts = lists_new();
    for (guint i = 0; i < cells->len; i++) {
        Cell *cell = cells->pdata[i];
        g_ptr_array_add(index_list(index.by_flags, cell, AXES(AXIS_KERNEL) | AXES(AXIS_FLAGS)), cell);
        if (outcome_is_unbuilt(cell->outcome)) {
            index_failure(index.by_diagnostic, cell);
            continue;
        }
        GPtrArray *outcomes = index_list(firsts, cell, AXES_ALL & ~AXES(AXIS_FLAGS));
        if (g_ptr_array_find(outcomes, outcome_name(cell->outcome), NULL))
            continue;
        g_ptr_array_add(outcomes, (gpointer)outcome_name(cell->outcome));
        g_ptr_array_add(index_list(index.by_kernel, cell, AXES(AXIS_KERNEL)), cell);
    }
    return g_memdup2(&index, sizeof index);
}

void adviser_free(Adviser *adviser)
{
    g_hash_table_unref(adviser->by_flags);
    g_hash_table_unref(adviser->by_kernel);
    g_hash_table_unref(adviser->tried);
    g_hash_table_unref(adviser->by_diagnostic);
    g_free(adviser);
}

/* `trials` gets the cells that stand for the trials. One that changes the flags, as a standard may, has no
 * key to stand under. */
static GPtrArray *find_siblings(const Adviser *index, const Cell *cell, GPtrArray *trials)
{
    FOR_EACH_TRIAL (trial, cell->trials) {
        Cell changed = trial_as_cell(trial, cell);
        if (trial->outcome && trial_axis(trial) != AXIS_FLAGS && trial_axis(trial) != AXIS_STD)
            g_ptr_array_add(trials, cell_copy(&changed));
    }
    GPtrArray *siblings = g_ptr_array_new();
    g_ptr_array_extend(siblings, index_list(index->by_flags, cell, AXES(AXIS_KERNEL) | AXES(AXIS_FLAGS)),
                       NULL, NULL);
    g_ptr_array_extend(siblings, index_list(index->by_kernel, cell, AXES(AXIS_KERNEL)), NULL, NULL);
    g_ptr_array_extend(siblings, trials, NULL, NULL);
    cells_sort(siblings);
    return siblings;
}

static const Cell *cell_to_show(const GPtrArray *cells)
{
    for (guint i = 0; i < cells->len; i++)
        if (((Cell *)cells->pdata[i])->trials)
            return cells->pdata[i];
    return cells->pdata[0];
}

/* A project's build repeats the fault of a source, of which more is known. */
static const Cell *cell_at_fault(const Adviser *adviser, const Cell *cell)
{
    const GPtrArray *sources =
        cell->kind == KIND_BUILD ? g_hash_table_lookup(adviser->by_diagnostic, cell->diagnostic) : NULL;
    for (guint i = 0; sources && i < sources->len; i++)
        if (axes_agree(AXES_TOOLCHAIN & ~AXES(AXIS_FLAGS), cell, sources->pdata[i]))
            return sources->pdata[i];
    return cell;
}

Failure *adviser_study(const Adviser *adviser, const GPtrArray *cells)
{
    Failure *failure = g_new0(Failure, 1);
    failure->shown = cell_to_show(cells);
    const Cell *cell = failure->cell = cell_at_fault(adviser, failure->shown);
    failure->trials = g_ptr_array_new_with_free_func(g_free);
    failure->siblings = find_siblings(adviser, cell, failure->trials);
    failure->tried = failures_find_tried(adviser->tried, cell);
    failure->diagnosed = adviser->diagnosed || failure->tried;
    if (outcome_is_unbuilt(cell->outcome) && cell->cause != CAUSE_CUB_MISMATCH &&
        cell->cause != CAUSE_TOOLKIT_MISMATCH) {
        failure->symptom = symptom_of_build(cell);
        failure->standing = mentions_standing(&failure->symptom.mentions, cell, &failure->name);
    }
    failure->setup = setup_find(cell);
    if (!setup_rule(&failure->setup, cell) || failure->setup.rule->cause != cell->cause ||
        standing_cause(failure->standing) || cell->other_toolkit.found)
        failure->setup.rule = NULL;
    return failure;
}

void failure_free(Failure *failure)
{
    g_ptr_array_unref(failure->siblings);
    g_ptr_array_unref(failure->trials);
    g_free(failure);
}
