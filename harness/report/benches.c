#include "report/benches.h"

#include <math.h>

#include "report/pages.h"
#include "report/wording.h"
#include "results/same_work.h"

/* Results and the CSV format have them all. */
enum { LISTED_KERNELS = 15 };

int bench_compare_shares(gconstpointer a, gconstpointer b)
{
    const Cell *left = *(const Cell *const *)a, *right = *(const Cell *const *)b;
    return (int)left->kind - (int)right->kind
               ?: (left->bench.share < right->bench.share) - (left->bench.share > right->bench.share);
}

/* What turns a cell's times into those for the base's work. A launch is shown as it is. */
static double scale_to(const Cell *base, const Cell *cell)
{
    Work work = cell->kind == KIND_BENCH ? same_work(base, cell) : (Work){0};
    return work.before_ms > 0
               ? base->timing.median_ms * work.after_ms / work.before_ms / cell->timing.median_ms
               : 1;
}

static char *word_time(const Cell *base, const Cell *cell)
{
    double ms = cell->timing.median_ms * scale_to(base, cell);
    g_autofree char *time = wording_time(ms);
    return cell == base ? g_steal_pointer(&time)
                        : g_strdup_printf("%s %+.1f%%", time,
                                          round(1000 * (ms / base->timing.median_ms - 1)) / 10 + 0.0);
}

void bench_plot(Block *parent, const GPtrArray *cells, const GPtrArray *labels)
{
    const Cell *base = cells->pdata[0];
    g_autofree char *share = wording_share(base->bench.share),
                    *about = g_strconcat(share, " of the whole", NULL);
    Block *plot =
        block_plot(parent, base->key[AXIS_KERNEL], base->kind == KIND_BENCH ? "the same work" : about);
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        double scale = scale_to(base, cell);
        g_autofree char *text = word_time(base, cell);
        plot_add(plot, labels->pdata[i], text,
                 (PlotPoint){scale * cell->timing.median_ms, scale * cell->timing.low_ms,
                             scale * cell->timing.high_ms});
    }
}

static void add_alone(Table *table, const Cell *cell)
{
    const Shape *shapes = cell->bench.shapes;
    table_cell(table, STYLE_PLAIN, "±%.1f%%",
               50 * (cell->timing.high_ms - cell->timing.low_ms) / cell->timing.median_ms);
    guint count = 0;
    while (shapes && shapes[count].grid)
        count++;
    if (count > 1) {
        table_cell(table, STYLE_PLAIN, "%u shapes", count);
    } else if (count) {
        g_autofree char *grid = wording_dimensions(shapes->grid), *block = wording_dimensions(shapes->block);
        table_cell(table, STYLE_PLAIN, "<<<%s, %s>>>", grid, block);
    } else {
        table_text(table, STYLE_PLAIN, "");
    }
}

/* `cells` are one kernel's, and `sides` the groups that they may be in. */
static void add_kernel(Table *table, const GPtrArray *cells, const Groups *sides)
{
    const Cell *base = cells->pdata[0];
    g_autofree char *share = wording_share(base->bench.share);
    table_row(table, share, NULL);
    table_cell(table, STYLE_PLAIN, "%.0f", base->bench.launches);
    for (guint i = 0, next = 0; i < sides->len; i++) {
        gboolean has = next < cells->len &&
                       axes_agree(AXES_ALL & ~AXES(AXIS_KERNEL), cells->pdata[next], groups_first(sides, i));
        g_autofree char *time = has ? word_time(base, cells->pdata[next++]) : NULL;
        table_text(table, STYLE_PLAIN, time ?: "");
    }
    if (sides->len == 1)
        add_alone(table, base);
    /* Last, since it may be long. */
    table_text(table, STYLE_PLAIN, base->key[AXIS_KERNEL]);
}

static void add_ending(Block *section, const GPtrArray *cells)
{
    guint unclear = 0;
    double tuning = 0;
    gint64 runs = G_MAXINT64;
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        unclear += cell->timing.ended == ENDED_LIMIT;
        runs = MIN(runs, cell->timing.processes);
        tuning = MAX(tuning, cell->kind == KIND_BENCH ? cell->bench.tuning : 0);
    }
    Block *line = block_paragraph(section, STYLE_PLAIN, "A kernel's time is its median launch. ");
    if (unclear)
        block_append(line, STYLE_WARN, "The limit came after %d runs, with %u timings too noisy to be clear.",
                     (int)runs, unclear);
    else
        block_append(line, STYLE_PLAIN, "The answer was clear after %d runs.", (int)runs);
    if (tuning > 0)
        block_append(line, STYLE_PLAIN, " Launches left out as autotuning: %.0f.", tuning);
}

static int compare_groups(gconstpointer a, gconstpointer b)
{
    return bench_compare_shares((*(GPtrArray *const *)a)->pdata, (*(GPtrArray *const *)b)->pdata);
}

static void add_gpu(Block *page, const GPtrArray *cells)
{
    const Cell *first = cells->pdata[0];
    g_autoptr(Groups) sides = groups_by_axes(cells, AXES_ALL & ~AXES(AXIS_KERNEL)),
                      kernels = groups_by_axes(cells, AXES(AXIS_KERNEL));
    g_ptr_array_sort(kernels, compare_groups);
    Axes varying = axes_varying(cells) & ~AXES(AXIS_KERNEL);
    Axes named = axes_need_compiler(cells, varying) ? varying : varying & ~AXES(AXIS_HOST_CXX);
    g_autofree char *place = wording_axes(first, wording_stated_axes(first) & AXES_RUN);
    Block *section = block_section(page, STYLE_BOLD, "Kernels timed on %s", place);
    g_autofree char *figures = g_strnfill(sides->len + 2 + (sides->len == 1), 'r'),
                    *align = g_strconcat(figures, "l", NULL);
    Table *table = block_table(section, align);
    table_row(table, "share", "launches", NULL);
    for (guint i = 0; i < sides->len; i++) {
        g_autofree char *name = wording_axes(groups_first(sides, i), named);
        table_text(table, STYLE_PLAIN, sides->len == 1 ? "time" : name);
    }
    if (sides->len == 1) {
        table_text(table, STYLE_PLAIN, "within");
        table_text(table, STYLE_PLAIN, "shape");
    }
    table_text(table, STYLE_PLAIN, "kernel");
    for (guint i = 0; i < MIN(kernels->len, LISTED_KERNELS + 1); i++)
        add_kernel(table, kernels->pdata[i], sides);
    if (kernels->len > LISTED_KERNELS + 1)
        block_paragraph(section, STYLE_DIM, "Smaller kernels, which the csv and json formats have: %u.",
                        kernels->len - LISTED_KERNELS - 1);
    add_ending(section, cells);
    for (guint i = 0; sides->len > 1 && i < MIN(kernels->len, BENCH_PLOTS); i++) {
        const GPtrArray *own = kernels->pdata[i];
        g_autoptr(GPtrArray) labels = words_new();
        for (guint j = 0; j < own->len; j++)
            g_ptr_array_add(labels, wording_axes(own->pdata[j], named));
        bench_plot(section, own, labels);
    }
}

void part_benches(Block *page, const Report *report)
{
    g_autoptr(Groups) gpus = groups_by_axes(report->timed, AXES_RUN);
    for (guint i = 0; i < gpus->len; i++)
        add_gpu(page, gpus->pdata[i]);
}
