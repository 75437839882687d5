#include "report/findings.h"

#include "advice/explain_advice.h"
#include "causes/failures.h"
#include "report/wording.h"
#include "results/key_wording.h"

#define LISTED_FINDINGS 30

static void finding_clear(gpointer data)
{
    Finding *finding = data;
    g_free(finding->what);
    g_free(finding->where);
    g_free(finding->evidence);
    g_free(finding->cause);
    g_free(finding->fix);
}

static char *sentences_of(void (*explain)(GPtrArray *lines, const Failure *failure), const Failure *failure)
{
    g_autoptr(GPtrArray) lines = words_new();
    explain(lines, failure);
    return lines->len ? g_strdelimit(words_join(" ", lines), "\n", ' ') : NULL;
}

static void advise(Finding *finding, const Adviser *adviser, const GPtrArray *cells)
{
    g_autoptr(Failure) failure = adviser_study(adviser, cells);
    failure->brief = TRUE;
    finding->cause = sentences_of(explain_cause, failure);
    finding->script = explain_script(failure);
    finding->fix = sentences_of(explain_fix, failure);
}

GArray *findings_new(void)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_array_set_clear_func(findings, finding_clear);
    return findings;
}

/* Such a command would stand before its tests, and add nothing. `failed` has their keys, less the name. */
static gboolean repeats_its_tests(const Cell *cell, GHashTable *failed)
{
    Cell place = cell_key_on(cell, ~AXES(AXIS_KERNEL));
    return cell->kind == KIND_TEST_COMMAND && cell->outcome == OUTCOME_WRONG &&
           cell->verdict == VERDICT_UNEXPECTED_FAILURE && cell->expected_by == EXPECTED_BY_DEFAULT &&
           g_hash_table_contains(failed, &place) &&
           !cell_errors_beyond(cell, cell_known_errors(&(Cell){.exit_status = cell->exit_status}));
}

static GPtrArray *worth_listing(const GPtrArray *cells)
{
    g_autoptr(GHashTable) failed = keys_new(NULL);
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        if (cell->kind == KIND_TEST && cell->verdict == VERDICT_UNEXPECTED_FAILURE)
            keys_add(failed, cell_key_on(cell, ~AXES(AXIS_KERNEL)));
    }
    GPtrArray *listed = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        if (verdict_is_unexpected(cell->verdict) && !repeats_its_tests(cell, failed))
            g_ptr_array_add(listed, (gpointer)cell);
    }
    return listed;
}

GArray *findings_unexpected(const Report *report)
{
    g_autoptr(GPtrArray) listed = worth_listing(report->results->cells);
    g_autoptr(Groups) groups = groups_by_key(listed, failure_key);
    g_autoptr(Adviser) adviser = groups->len ? adviser_new(report->results) : NULL;
    GArray *findings = findings_new();
    for (guint i = 0; i < MIN(groups->len, LISTED_FINDINGS); i++) {
        const GPtrArray *cells = groups->pdata[i];
        /* A project's build repeats the fault of a source, which has the place. */
        guint first = 0;
        while (first + 1 < cells->len && ((const Cell *)cells->pdata[first])->kind == KIND_BUILD)
            first++;
        const Cell *cell = cells->pdata[first];
        Finding finding = {.cell = cell, .what = wording_outcome(cell), .evidence = wording_evidence(cell)};
        finding.log = ((const Cell *)cells->pdata[0])->log;
        finding.where =
            wording_cells(cells, report->varying | AXES(AXIS_KERNEL) | AXES(AXIS_TARGET) | AXES_AS);
        advise(&finding, adviser, cells);
        g_array_append_val(findings, finding);
    }
    if (groups->len > LISTED_FINDINGS) {
        Finding rest = {.left_out = groups->len - LISTED_FINDINGS};
        rest.what = g_strdup_printf("and %u more, which the html and csv formats show", rest.left_out);
        g_array_append_val(findings, rest);
    }
    return findings;
}
