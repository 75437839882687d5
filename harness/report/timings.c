/* Timings in brief. */
#include "report/pages.h"
#include "report/wording.h"

static void add_rate(Table *table, const Timing *timing)
{
    const char *unit;
    double rate = wording_rate(timing, &unit);
    g_autofree char *text = rate > 0 ? g_strdup_printf("%.*f %s", rate < 100 ? 2 : 0, rate, unit) : NULL;
    table_cell(table, STYLE_PLAIN, "%s", text ? text : "");
}

static void add_kernel(Table *table, const GPtrArray *cells, Axes build)
{
    const Cell *fastest = cells->pdata[0], *slowest = fastest;
    for (guint i = 1; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        fastest = cell->timing.median_ms < fastest->timing.median_ms ? cell : fastest;
        slowest = cell->timing.median_ms > slowest->timing.median_ms ? cell : slowest;
    }
    table_row(table, fastest->key[AXIS_KERNEL], NULL);
    table_cell(table, STYLE_PLAIN, "%.3f ms", fastest->timing.median_ms);
    add_rate(table, &fastest->timing);
    if (slowest == fastest)
        return;
    double percent = 100 * (slowest->timing.median_ms / fastest->timing.median_ms - 1);
    table_cell(table, STYLE_PLAIN, "+%.0f%%", percent);
    /* Among equals, which one came last is chance. */
    g_autofree char *name = wording_axes(slowest, build);
    table_cell(table, STYLE_PLAIN, "%s", percent > 0.5 ? name : "");
}

void part_timings(Block *page, const Report *report)
{
    g_autoptr(GPtrArray) timed = g_ptr_array_new();
    gboolean busy = FALSE;
    for (guint i = 0; i < report->results->cells->len; i++) {
        Cell *cell = report->results->cells->pdata[i];
        if (cell->timing.median_ms > 0 && cell->outcome == OUTCOME_PASSED)
            g_ptr_array_add(timed, cell);
        busy |= cell->timing.gpu_busy;
    }
    Block *section = page;
    g_autoptr(Groups) gpus = groups_by_axes(timed, AXES_RUN);
    for (guint gpu = 0; gpu < gpus->len; gpu++) {
        g_autoptr(Groups) kernels = groups_by_axes(gpus->pdata[gpu], AXES(AXIS_KERNEL));
        const Cell *first = groups_first(gpus, gpu);
        g_autofree char *place = wording_axes(first, wording_stated_axes(first) & AXES_RUN);
        section = block_section(page, STYLE_BOLD, "Timings on %s", place);
        Table *table = block_table(section, "lrrrl");
        table_row(table, "kernel", "fastest", "rate", "slowest", NULL);
        for (guint i = 0; i < kernels->len; i++)
            add_kernel(table, kernels->pdata[i],
                       (axes_varying(kernels->pdata[i]) & AXES_TOOLCHAIN) | AXES(AXIS_TARGET));
    }
    if (busy)
        block_paragraph(section, STYLE_PLAIN,
                        "Other work was seen on the GPU, so some timings may be too long.");
    part_benches(page, report);
}
