/* Markdown for a README or a job summary: the support table, and the evidence that it stands on. It holds no
 * date or timing, so that it changes only when support does. */
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "report/escape.h"
#include "report/findings.h"
#include "report/grid.h"
#include "report/overview.h"
#include "report/support.h"
#include "report/wording.h"

static void write_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    escape_write(out, ESCAPE_MARKDOWN, text);
    fputs(after, out);
}

static void write_scope(const Report *report)
{
    const GPtrArray *cells = report->results->cells;
    Axes hidden = ~(AXES(report->rows) | AXES(report->cols));
    Axes fixed = hidden & ~report->varying & ~AXES_RUN & wording_stated_axes(cells->pdata[0]);
    g_autofree char *same = wording_axes(cells->pdata[0], fixed);
    g_autofree char *folded = wording_scope(cells, hidden & report->varying);
    if (*same)
        write_between(report->out, "- Every entry is for ", same, ".\n");
    if (*folded)
        write_between(report->out, "- Each entry is the worst outcome over ", folded, ".\n");
}

static void write_drivers(const Report *report)
{
    g_autoptr(Groups) toolkits = groups_by_axes(report->results->cells, AXES(AXIS_TOOLKIT));
    g_autoptr(GPtrArray) needs = words_new();
    for (guint i = 0; i < toolkits->len; i++) {
        const char *version = groups_first(toolkits, i)->key[AXIS_TOOLKIT];
        int cuda = load_cuda_number(version), cubin = facts_oldest_driver(cuda),
            ptx = facts_driver_of_cuda(cuda);
        if (!cubin || !ptx)
            words_printf(needs, "unknown for CUDA %s", version);
        else if (cubin == ptx)
            words_printf(needs, "%d for CUDA %s", cubin, version);
        else
            words_printf(needs, "%d for CUDA %s (%d for its PTX)", cubin, version, ptx);
    }
    g_autofree char *text = words_join("; ", needs);
    write_between(report->out, "- Minimum driver: ", text, ".\n");
}

static char *arch_of(const Cell *cell)
{
    int arch = cell_target(cell).arch;
    return arch ? g_strdup(facts_arch_name(arch)) : NULL;
}

static void write_archs(const Report *report)
{
    g_autoptr(Groups) targets = groups_by_axes(report->results->cells, AXES(AXIS_TARGET));
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    for (guint i = 0; i < targets->len; i++)
        g_ptr_array_add(samples, (gpointer)groups_first(targets, i));
    g_autoptr(Groups) archs = groups_by_key(samples, arch_of);
    if (archs->len == 0)
        return;
    g_autoptr(Grid) grid = grid_new("l");
    grid_row(grid, "Arch", "Generation", "GPUs", "Targets tried", NULL);
    for (guint i = 0; i < archs->len; i++) {
        Target target = cell_target(groups_first(archs, i));
        const ArchFacts *facts = facts_arch(target.arch);
        g_autofree char *tried = wording_scope(archs->pdata[i], AXES(AXIS_TARGET));
        grid_row(grid, facts_arch_name(target.arch), facts && facts->generation ? facts->generation : "",
                 facts && facts->products ? facts->products : "", tried, NULL);
    }
    fputs("\n<details><summary>Targets and their GPUs</summary>\n\n", report->out);
    grid_write_markdown(grid, report->out);
    fputs("\nA range covers only these targets. A number in it stands for its a and f forms too, unless they "
          "are listed apart.\n\n</details>\n",
          report->out);
}

static void write_findings(const Report *report, const char *title, const GArray *findings)
{
    if (findings->len > 0)
        fprintf(report->out, "\n**%s**\n\n", title);
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        g_autofree char *text = g_strjoin(". ", finding->what, finding->where, NULL);
        write_between(report->out, "- ", text, "\n");
        if (finding->evidence)
            write_between(report->out, "  > ", finding->evidence, "\n");
        if (finding->log)
            write_between(report->out, "\n  Log: ", finding->log, "\n");
    }
}

static void write_all_findings(const Report *report)
{
    g_autoptr(GArray) unexpected = findings_unexpected(report), warnings = findings_warnings(report);
    write_findings(report, "Unexpected", unexpected);
    write_findings(report, "Warnings", warnings);
}

static void write_project(const Report *report, const Grid *overview)
{
    grid_write_markdown(overview, report->out);
    write_all_findings(report);
    g_autoptr(GPtrArray) cells = overview_grid_cells(report);
    Results fewer = *report->results;
    Report smaller = *report;
    fewer.cells = cells;
    smaller.results = &fewer;
    if (cells->len > 0) {
        fputc('\n', report->out);
        support_write(&smaller);
    }
}

void markdown_write(const Report *report)
{
    const Summary *summary = report->summary;
    for (guint i = 0; i < summary->problems->len; i++)
        write_between(report->out, "> **", summary->problems->pdata[i], ".**\n\n");
    if (summary->partial)
        write_between(report->out, "> **", summary->partial, "**\n\n");
    if (report->results->cells->len == 0) {
        fprintf(report->out, "%s\n", summary->counts);
        return;
    }
    g_autoptr(Grid) overview = report->shaped ? NULL : overview_grid(report);
    if (overview)
        write_project(report, overview);
    else
        support_write(report);
    fprintf(report->out, "\n%s\n\n", summary->counts);
    for (guint i = summary->partial != NULL; i < summary->facts->len; i++)
        write_between(report->out, "- ", summary->facts->pdata[i], "\n");
    write_scope(report);
    write_drivers(report);
    write_archs(report);
    if (!overview)
        write_all_findings(report);
}
