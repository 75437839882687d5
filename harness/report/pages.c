#include "report/pages.h"

#include "report/findings.h"
#include "report/overview.h"

typedef void (*PagePart)(Block *page, const Report *report);

/* A project's build repeats the fault of a source, and one fault may fail in several ways. */
static gboolean repeats_advice(const GArray *findings, guint index)
{
    const Finding *finding = &g_array_index(findings, Finding, index);
    return index && g_strcmp0(finding->cause, finding[-1].cause) == 0 &&
           g_strcmp0(finding->fix, finding[-1].fix) == 0;
}

static void add_advice(Block *item, const Finding *finding, gboolean repeated)
{
    if (finding->cause && !repeated)
        block_item(item, "Cause: %s", finding->cause);
    if (finding->fix)
        block_item(item, "Fix: %s", repeated ? "As above." : finding->fix);
}

static void add_findings(Block *page, Style style, const char *title, GArray *taken, gboolean logs)
{
    g_autoptr(GArray) findings = taken;
    Block *section = findings->len ? block_section(page, style, "%s", title) : NULL;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        Block *item = block_item(section, "%s", finding->what);
        if (finding->where)
            block_paragraph(item, STYLE_PLAIN, "%s", finding->where);
        if (finding->evidence)
            block_quote(item, finding->evidence);
        add_advice(item, finding, repeats_advice(findings, i));
        if (logs && finding->log)
            block_item(item, "Log: %s", finding->log);
    }
}

/* A page without a list of all logs gives each failure's. */
static void part_findings(Block *page, const Report *report)
{
    add_findings(page, STYLE_BAD, "Unexpected", findings_unexpected(report),
                 page->embedded || report->summary->brief);
    add_findings(page, STYLE_WARN, "Warnings", findings_warnings(report), FALSE);
}

static void part_logs(Block *page, const Report *report)
{
    g_autoptr(GPtrArray) logs = overview_logs(report);
    if (logs->len && !report->summary->brief)
        block_items(block_section(page, STYLE_BOLD, "Logs"), logs);
}

static void part_problems(Block *page, const Report *report)
{
    for (guint i = 0; i < report->summary->problems->len; i++)
        block_alert(page, STYLE_BAD, report->summary->problems->pdata[i]);
}

void part_alerts(Block *page, const Report *report)
{
    part_problems(page, report);
    if (report->summary->partial)
        block_alert(page, STYLE_WARN, report->summary->partial);
}

static void part_counts(Block *page, const Report *report)
{
    const Summary *summary = report->summary;
    block_paragraph(page,
                    page->embedded        ? STYLE_PLAIN
                    : summary->unexpected ? STYLE_BAD
                                          : STYLE_BOLD,
                    "%s", summary->counts);
}

/* That the run is partial is the first fact, and an alert too. */
static void part_facts(Block *page, const Report *report)
{
    for (guint i = report->summary->partial != NULL; i < report->summary->facts->len; i++)
        block_item(page, "%s", (const char *)report->summary->facts->pdata[i]);
}

/* Takes the cells. */
static void add_for_fewer(Block *page, const Report *report, GPtrArray *taken, PagePart part)
{
    g_autoptr(GPtrArray) cells = taken;
    Results fewer = *report->results;
    Report smaller = *report;
    fewer.cells = cells;
    smaller.results = &fewer;
    if (cells->len)
        part(page, &smaller);
}

static void part_project_grids(Block *page, const Report *report)
{
    add_for_fewer(page, report,
                  report->verbose ? g_ptr_array_ref(report->results->cells) : overview_other_cells(report),
                  part_grids);
}

static void part_project_support_table(Block *page, const Report *report)
{
    add_for_fewer(page, report, overview_table_cells(report), part_support_table);
}

/* `parts` ends with NULL. */
static Block *page_new(const Report *report, const PagePart *parts, gboolean embedded)
{
    Block *page = document_new();
    page->embedded = embedded;
    for (; *parts; parts++)
        (*parts)(page, report);
    return page;
}

static gboolean leads_with_overview(const Report *report)
{
    return !report->shaped && overview_has_project(report->results);
}

Block *page_of_run(const Report *report)
{
    static const PagePart kernels[] = {part_grids,  part_timings, part_findings, part_logs,
                                       part_counts, part_facts,   part_alerts,   NULL};
    static const PagePart project[] = {part_overview,      part_findings, part_timings,
                                       part_project_grids, part_logs,     part_counts,
                                       part_facts,         part_alerts,   NULL};
    return page_new(report, leads_with_overview(report) ? project : kernels, FALSE);
}

/* It holds no date or timing, so that it changes only when support does. */
Block *page_of_support(const Report *report)
{
    static const PagePart empty[] = {part_alerts, part_counts, NULL};
    static const PagePart kernels[] = {part_alerts,        part_support_table, part_counts, part_facts,
                                       part_support_scope, part_findings,      NULL};
    static const PagePart project[] = {
        part_alerts, part_overview, part_findings,      part_project_support_table,
        part_counts, part_facts,    part_support_scope, NULL};
    return page_new(report,
                    !report->results->cells->len  ? empty
                    : leads_with_overview(report) ? project
                                                  : kernels,
                    TRUE);
}

Block *page_of_html_header(const Report *report)
{
    static const PagePart parts[] = {part_alerts,   part_overview, part_counts, part_facts,
                                     part_findings, part_benches,  NULL};
    return page_new(report, parts, FALSE);
}
