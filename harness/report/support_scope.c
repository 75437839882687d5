/* What a support table stands on. */
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "report/pages.h"
#include "report/wording.h"

static void add_scope(Block *page, const Report *report)
{
    const GPtrArray *cells = report->results->cells;
    Axes hidden = ~(AXES(report->rows) | AXES(report->cols));
    Axes fixed = hidden & ~report->varying & ~AXES_RUN & wording_stated_axes(cells->pdata[0]);
    g_autofree char *same = wording_axes(cells->pdata[0], fixed);
    g_autofree char *folded = wording_scope(cells, hidden & report->varying);
    if (*same)
        block_item(page, "Every entry is for %s.", same);
    if (*folded)
        block_item(page, "Each entry is the worst outcome over %s.", folded);
}

static void add_drivers(Block *page, const Report *report)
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
    block_item(page, "Minimum driver: %s.", text);
}

static char *arch_of(const Cell *cell)
{
    int arch = cell_target(cell).arch;
    return arch ? g_strdup(facts_arch_name(arch)) : NULL;
}

static void add_archs(Block *page, const Report *report)
{
    g_autoptr(Groups) targets = groups_by_axes(report->results->cells, AXES(AXIS_TARGET));
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    for (guint i = 0; i < targets->len; i++)
        g_ptr_array_add(samples, (gpointer)groups_first(targets, i));
    g_autoptr(Groups) archs = groups_by_key(samples, arch_of);
    if (archs->len == 0)
        return;
    Block *fold = block_fold(page, "Targets and their GPUs");
    Table *table = block_table(fold, "l");
    table_row(table, "Arch", "Generation", "GPUs", "Targets tried", NULL);
    for (guint i = 0; i < archs->len; i++) {
        int arch = cell_target(groups_first(archs, i)).arch;
        g_autofree char *tried = wording_scope(archs->pdata[i], AXES(AXIS_TARGET));
        table_row(table, facts_arch_name(arch), facts_generation(arch), facts_products(arch), tried, NULL);
    }
    block_paragraph(
        fold, STYLE_PLAIN,
        "A range covers only these targets. A number in it stands for its a and f forms too, unless they "
        "are listed apart.");
}

void part_support_scope(Block *page, const Report *report)
{
    add_scope(page, report);
    add_drivers(page, report);
    add_archs(page, report);
}
