#include "causes/failures.h"

#include "base/regex.h"
#include "causes/diagnostic.h"
#include "cuda/facts.h"

/* A header is the same one in every toolkit's folder, but sources in two folders may share a name. */
static char *file_key(const char *file)
{
    return regex_matches(file, "\\.(?:cu|c|cc|cpp|cxx)$") ? g_strdup(file) : g_path_get_basename(file);
}

/* What went wrong, without what follows the target or the data. With `by_source`, an error that may lie in
 * the cell's own source is that source's alone. */
static char *error_key(const Cell *cell, gboolean by_source)
{
    if (cell->outcome == OUTCOME_UNSUPPORTED) {
        Target target = cell_target(cell);
        return g_strdup_printf("%d %d %s", facts_first_toolkit(target), facts_last_toolkit(target),
                               cell->key[AXIS_TOOLKIT]);
    }
    g_auto(FirstError) first_error = cell_first_error(cell);
    g_autofree char *file = first_error.file ? file_key(first_error.file) : NULL;
    g_autofree char *gist = diagnostic_gist(first_error.message);
    gboolean in_flags = regex_matches(first_error.message, "(?i)\\b(?:unknown|unrecognized|for) .*option");
    gboolean in_launch = cell->cause == CAUSE_RESOURCE_LIMIT && cell_is_test(cell);
    const char *source = by_source && !in_flags && !in_launch ? cell->key[AXIS_KERNEL] : "";
    return g_strconcat(file ?: source, "\n", gist, NULL);
}

/* For these causes the fault is in the toolchain or the GPU, whatever the tools made of it. 0 for the rest.
 */
static Axes axes_at_fault(Cause cause)
{
    switch (cause) {
    case CAUSE_NO_IMAGE:
        return AXES(AXIS_GPU);
    case CAUSE_PTX_TOO_NEW:
    case CAUSE_DRIVER_TOO_OLD:
        return AXES(AXIS_TOOLKIT);
    case CAUSE_CUB_MISMATCH:
        return AXES(AXIS_TOOLKIT) | AXES(AXIS_CUB);
    case CAUSE_HOST_COMPILER:
        return AXES(AXIS_TOOLKIT) | AXES(AXIS_HOST_CXX);
    default:
        return 0;
    }
}

static char *outcome_key(const Cell *cell, gboolean by_source)
{
    Axes axes = axes_at_fault(cell->cause);
    g_autofree char *error = axes ? NULL : error_key(cell, by_source);
    g_autofree char *new_errors = text_list_join("\n", cell_new_errors(cell));
    GString *key = g_string_new(error);
    g_string_append_printf(key, "\n%d %d %d %d %d %d\n%s\n%s\n%s", cell->verdict,
                           outcome_compared(cell->outcome), cell->first_outcome, cell->cause, cell->expected,
                           cell->cause == CAUSE_ARCH_RENAMED ? cell_target(cell).arch : 0,
                           verdict_is_unexpected(cell->verdict) && cell->why ? cell->why : "",
                           new_errors ?: "",
                           cell->cause == CAUSE_CUB_MISMATCH && cell->cub_path ? cell->cub_path : "");
    FOR_EACH_AXIS (axis, axes | (cell->cause == CAUSE_TOOLKIT_MISMATCH ? AXES(AXIS_TOOLKIT) : 0))
        g_string_append_printf(key, "\n%s", cell->key[axis] ?: "");
    return g_string_free(key, FALSE);
}

char *failure_key(const Cell *cell)
{
    return outcome_key(cell, FALSE);
}

char *failure_advice_key(const Cell *cell)
{
    return outcome_key(cell, TRUE);
}

char *failure_trial_key(const Cell *cell)
{
    return error_key(cell, TRUE);
}

GHashTable *failures_index_tried(const GPtrArray *cells)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < cells->len; i++)
        if (((Cell *)cells->pdata[i])->trials)
            g_hash_table_insert(index, failure_trial_key(cells->pdata[i]), cells->pdata[i]);
    return index;
}

const Cell *failures_find_tried(GHashTable *index, const Cell *cell)
{
    if (cell->trials || g_hash_table_size(index) == 0 || !outcome_is_unbuilt(cell->outcome))
        return cell->trials ? cell : NULL;
    g_autofree char *key = failure_trial_key(cell);
    return g_hash_table_lookup(index, key);
}

gboolean failure_wants_trials(const Cell *cell)
{
    return cell->verdict == VERDICT_UNEXPECTED_FAILURE && outcome_is_unbuilt(cell->outcome) &&
           cell->kind == KIND_SOURCE && cell->command;
}

gboolean failures_await_trials(const GPtrArray *cells)
{
    for (guint i = 0; i < cells->len; i++)
        if (failure_wants_trials(cells->pdata[i]))
            return TRUE;
    return FALSE;
}
