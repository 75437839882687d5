#include "report/findings.h"

#include "advice/explain_advice.h"
#include "causes/failures.h"
#include "report/wording.h"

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

static GArray *find(const Report *report, char *(*key)(const Cell *), Finding (*describe)(const Cell *),
                    gboolean advised)
{
    g_autoptr(Groups) groups = groups_by_key(report->results->cells, key);
    g_autoptr(Adviser) adviser = advised && groups->len ? adviser_new(report->results) : NULL;
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_array_set_clear_func(findings, finding_clear);
    for (guint i = 0; i < MIN(groups->len, LISTED_FINDINGS); i++) {
        const GPtrArray *cells = groups->pdata[i];
        g_autofree char *count = wording_count(cells->len, "cell");
        g_autofree char *scope =
            wording_scope(cells, report->varying | AXES(AXIS_KERNEL) | AXES(AXIS_TARGET) | AXES_AS);
        /* A project's build repeats the fault of a source, which has the place. */
        guint first = 0;
        while (first + 1 < cells->len && ((const Cell *)cells->pdata[first])->kind == KIND_BUILD)
            first++;
        Finding finding = describe(cells->pdata[first]);
        finding.log = ((const Cell *)cells->pdata[0])->log;
        finding.where = g_strconcat(count, ": ", scope, NULL);
        if (adviser)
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

static char *unexpected_key(const Cell *cell)
{
    return verdict_is_unexpected(cell->verdict) ? failure_key(cell) : NULL;
}

static Finding describe_unexpected(const Cell *cell)
{
    return (Finding){.cell = cell, .what = wording_outcome(cell), .evidence = wording_evidence(cell)};
}

GArray *findings_unexpected(const Report *report)
{
    return find(report, unexpected_key, describe_unexpected, TRUE);
}

static char *warning_key(const Cell *cell)
{
    return text_list_join("; ", cell->warnings);
}

static Finding describe_warning(const Cell *cell)
{
    return (Finding){.cell = cell, .what = warning_key(cell)};
}

GArray *findings_warnings(const Report *report)
{
    return find(report, warning_key, describe_warning, FALSE);
}
