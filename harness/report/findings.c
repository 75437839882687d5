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

static char *unexpected_key(const Cell *cell)
{
    return verdict_is_unexpected(cell->verdict) ? failure_key(cell) : NULL;
}

GArray *findings_unexpected(const Report *report)
{
    g_autoptr(Groups) groups = groups_by_key(report->results->cells, unexpected_key);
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
