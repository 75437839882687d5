#include "results/status.h"

gboolean results_lack_required_gpu(const Results *results)
{
    gboolean required = FALSE;
    for (guint i = 0; i < results->runs->len; i++)
        required |= ((const Run *)results->runs->pdata[i])->require_gpu;
    for (guint i = 0; required && i < results->cells->len; i++)
        required = ((const Cell *)results->cells->pdata[i])->outcome != OUTCOME_PASSED;
    return required && results->cells->len;
}

/* Whether the user has accepted that this cell has no verdict. A baseline accepts only a doubt, and only
 * where its own cell failed or had that doubt. */
static gboolean is_accepted(const Cell *cell)
{
    if (cell->expected_by == EXPECTED_BY_RULE)
        return cell->expected != OUTCOME_PASSED;
    return cell->expected_by == EXPECTED_BY_BASELINE && cell->reason_code == REASON_FAILED_IN_DOUBT &&
           (outcome_is_failure(cell->expected) || cell->expected_reason == REASON_FAILED_IN_DOUBT);
}

gboolean cell_is_in_doubt(const Cell *cell)
{
    return cell->reason_code == REASON_FAILED_IN_DOUBT && !is_accepted(cell);
}

gboolean cell_lacks_timing(const Cell *cell)
{
    return cell->reason_code == REASON_NOT_TIMED && !is_accepted(cell);
}

guint results_count_doubts(const Results *results)
{
    guint count = 0;
    for (guint i = 0; i < results->cells->len; i++)
        count += (guint)cell_is_in_doubt(results->cells->pdata[i]);
    return count;
}

static void add_once(GPtrArray *gpus, const char *as)
{
    if (as && !g_ptr_array_find(gpus, as, NULL))
        g_ptr_array_add(gpus, (gpointer)as);
}

static GPtrArray *named_gpus(const Results *results)
{
    GPtrArray *gpus = g_ptr_array_new();
    gboolean all = FALSE, had_gpu = FALSE;
    for (guint i = 0; i < results->runs->len; i++) {
        const Run *run = results->runs->pdata[i];
        /* What one shard leaves without a verdict, another may judge. */
        if (results->runs->len == 1 && run->shard_count > 1 && !run->not_run)
            continue;
        for (TextList as = run->as_gpus; as && *as; as++)
            add_once(gpus, *as);
        all |= run->as_all;
        had_gpu |= !run->not_run;
    }
    for (guint i = 0; all && i < results->cells->len; i++)
        add_once(gpus, cell_as_name(results->cells->pdata[i]));
    if (all && !had_gpu && !gpus->len)
        add_once(gpus, "all");
    return gpus;
}

GPtrArray *results_gpus_without_verdict(const Results *results)
{
    GPtrArray *gpus = named_gpus(results);
    for (guint i = 0; gpus->len && i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        if (cell->key[AXIS_AS] && (cell->outcome != OUTCOME_BUILT || is_accepted(cell)))
            g_ptr_array_remove(gpus, (gpointer)cell_as_name(cell));
    }
    return gpus;
}

Status results_status(const Results *results)
{
    if (results->missing->len > 0 || (results->untried->len && !results->cells->len))
        return STATUS_ENVIRONMENT;
    for (guint i = 0; i < results->cells->len; i++)
        if (verdict_is_unexpected(((const Cell *)results->cells->pdata[i])->verdict))
            return STATUS_UNEXPECTED;
    if (results_lack_required_gpu(results))
        return STATUS_UNEXPECTED;
    for (guint i = 0; i < results->cells->len; i++)
        if (cell_lacks_timing(results->cells->pdata[i]))
            return STATUS_ENVIRONMENT;
    g_autoptr(GPtrArray) unjudged = results_gpus_without_verdict(results);
    return unjudged->len || results_count_doubts(results) ? STATUS_ENVIRONMENT : STATUS_OK;
}
