#include "report/targets.h"

#include <string.h>

#include "base/text.h"
#include "cuda/target.h"
#include "report/escape.h"
#include "report/mark.h"
#include "report/wording.h"

const char targets_legend[] = "Under each arch, c is its cubin (sm_90) and p its PTX (compute_90);\n"
                              "a and f head the pairs for those forms (sm_90a).";

/* The adjacent columns of one arch. */
typedef struct {
    guint first, count;
    char title[8];
    int width; /* with the space before it */
} Block;

typedef struct {
    const Report *report;
    const Pivot *pivot;
    GPtrArray *labels;
    int label_width; /* a longer label gets a line of its own */
} Layout;

static Target target_at(const Pivot *pivot, guint col)
{
    return cell_target(groups_first(pivot->cols, col));
}

static GArray *find_blocks(const Pivot *pivot)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    for (guint col = 0; col < pivot->cols->len;) {
        Block block = {.first = col, .title = "host"};
        guint16 arch = target_at(pivot, col).arch;
        while (col < pivot->cols->len && target_at(pivot, col).arch == arch)
            col++;
        if (arch)
            g_snprintf(block.title, sizeof block.title, "%u", arch);
        block.count = col - block.first;
        block.width = 1 + (int)MAX(block.count, strlen(block.title));
        g_array_append_val(blocks, block);
    }
    return blocks;
}

static char form_letter(const Pivot *pivot, guint col)
{
    Target target = target_at(pivot, col), before = col ? target_at(pivot, col - 1) : TARGET_HOST;
    return target.suffix && (before.arch != target.arch || before.suffix != target.suffix) ? target.suffix
                                                                                           : ' ';
}

static char kind_letter(const Pivot *pivot, guint col)
{
    Target target = target_at(pivot, col);
    return " cp"[target.arch ? 1 + target.ptx : 0];
}

static void write_heading(const Layout *layout, const Block *blocks, guint count)
{
    g_autoptr(GString) titles = g_string_new(NULL), forms = g_string_new(NULL), kinds = g_string_new(NULL);
    for (const Block *block = blocks; block < blocks + count; block++) {
        int start = (int)titles->len + 1;
        g_string_append_printf(titles, " %-*s", block->width - 1, block->title);
        g_string_append_printf(forms, "%*s", start - (int)forms->len, "");
        g_string_append_printf(kinds, "%*s", start - (int)kinds->len, "");
        for (guint col = block->first; col < block->first + block->count; col++) {
            g_string_append_c(forms, form_letter(layout->pivot, col));
            g_string_append_c(kinds, kind_letter(layout->pivot, col));
        }
    }
    char *lines[] = {titles->str, forms->str, kinds->str};
    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
        if (!*g_strchomp(lines[i]))
            continue;
        fprintf(layout->report->out, "%*s", layout->label_width + 1, "");
        style_write(layout->report->out, layout->report->colour, i ? STYLE_DIM : STYLE_BOLD, lines[i]);
        fputc('\n', layout->report->out);
    }
}

static void write_row(const Layout *layout, guint row, const Block *blocks, guint count)
{
    FILE *out = layout->report->out;
    const char *label = layout->labels->pdata[row];
    int used = grid_text_width(label), place = layout->label_width + 2;
    fputs(label, out);
    if (used > layout->label_width) {
        fputc('\n', out);
        used = 0;
    }
    for (const Block *block = blocks; block < blocks + count; place += block->width, block++) {
        for (guint i = 0; i < block->count; i++) {
            const Cell *cell = pivot_at(layout->pivot, row, block->first + i)->worst;
            if (!cell)
                continue;
            Mark mark = mark_of(cell);
            fprintf(out, "%*s", place + (int)i - used, "");
            style_write(out, layout->report->colour, mark.style, (char[]){mark.symbol, 0});
            used = place + (int)i + 1;
        }
    }
    fputc('\n', out);
}

void targets_write(const Report *report, const Pivot *pivot, Axes label)
{
    g_autoptr(GArray) blocks = find_blocks(pivot);
    g_autoptr(GPtrArray) labels = words_new();
    Layout layout = {report, pivot, labels, 0};
    int width = report->width ? report->width : G_MAXINT, needed = 0;
    for (guint i = 0; i < blocks->len; i++)
        needed += g_array_index(blocks, Block, i).width;
    int longest_label = MAX(width - needed - 1, width / 2);
    for (guint row = 0; row < pivot->rows->len; row++) {
        g_autofree char *text = wording_axes(groups_first(pivot->rows, row), label);
        g_ptr_array_add(labels, escape_text(ESCAPE_TERMINAL, text));
        int label_width = grid_text_width(labels->pdata[row]);
        if (label_width <= longest_label)
            layout.label_width = MAX(layout.label_width, label_width);
    }

    /* Bands are about equally wide, so that the last is not a stub. */
    int room = MAX(width - layout.label_width - 1, 1), even = needed / MAX(1 + (needed - 1) / room, 1);
    const Block *band = (const Block *)blocks->data, *end = band + blocks->len;
    for (guint count; band < end; band += count) {
        int used = band->width;
        for (count = 1; band + count < end && used <= even && used + band[count].width <= room; count++)
            used += band[count].width;
        write_heading(&layout, band, count);
        for (guint row = 0; row < pivot->rows->len; row++)
            write_row(&layout, row, band, count);
        fputc('\n', report->out);
    }
}
