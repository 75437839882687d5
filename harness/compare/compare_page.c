/* A comparison for people: a table for each kind of change. */
#include <math.h>

#include "base/text.h"
#include "compare/compare_formats.h"
#include "compare/compare_wording.h"
#include "compare/shipments.h"
#include "cuda/facts.h"
#include "report/benches.h"
#include "report/wording.h"

#define LISTED_TARGETS 6

/* The targets of one unit that changed in the same way. */
typedef struct {
    char *toolchain, *columns;
    const char *kernel;
    GPtrArray *targets;
    double weight;
    gboolean fails; /* the gate */
} Row;

static void row_free(gpointer data)
{
    Row *row = data;
    g_free(row->toolchain);
    g_free(row->columns);
    g_ptr_array_unref(row->targets);
    g_free(row);
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    double left = (*(Row *const *)a)->weight, right = (*(Row *const *)b)->weight;
    return (left < right) - (left > right);
}

/* A host compiler that never differs, or only with the toolkit, is noise. */
static Axes axes_worth_naming(const Comparison *comparison)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (pair->before || !comparison->base)
            g_ptr_array_add(cells, (gpointer)(pair->before ? pair->before : pair->after));
    }
    Axes telling = axes_varying(cells) | AXES(comparison->across) | ~AXES(AXIS_HOST_CXX);
    return telling & ~(AXES(AXIS_KERNEL) | AXES(AXIS_TARGET));
}

/* "sm_90 (H100)". Interned. */
static const char *name_with_gpus(const Cell *cell)
{
    const char *gpu = facts_best_known(cell_target(cell).arch);
    g_autofree char *name = g_strdup_printf(*gpu ? "%s (%s)" : "%s%s", cell->key[AXIS_TARGET], gpu);
    return text_intern(name);
}

/* What fails the gate comes first, then the largest changes. */
static GPtrArray *gather_rows(Section section, const Comparison *comparison)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
    Axes named = axes_worth_naming(comparison);
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < comparison->pairs->len; i++) {
        const Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        g_autoptr(GPtrArray) lines =
            section_holds(section, pair) ? section_describe(section, comparison, pair) : NULL;
        for (guint j = 0; lines && j < lines->len; j++) {
            Cell subject = pair_subject(comparison, pair);
            /* Machine code is the same wherever it runs. */
            subject = section == SECTION_CODE ? cell_key_on(&subject, AXES_BUILD) : subject;
            Axes axes = (wording_stated_axes(&subject) | AXES(comparison->across)) & named;
            g_autofree char *toolchain = wording_axes(&subject, axes);
            g_autofree char *columns = g_strconcat(
                lines->pdata[j], section <= SECTION_SLOWER && !pair->fails ? "\tnot required" : "", NULL);
            char *text = g_strjoin("\n", subject.key[AXIS_KERNEL], toolchain, columns, NULL);
            Row *row = g_hash_table_lookup(by_text, text);
            if (!row) {
                row = g_new(Row, 1);
                *row = (Row){g_steal_pointer(&toolchain),
                             g_steal_pointer(&columns),
                             subject.key[AXIS_KERNEL],
                             g_ptr_array_new(),
                             section >= SECTION_CODE ? 0 : 1e6 * pair->fails + fabs(pair->shift.change),
                             pair->fails};
                g_ptr_array_add(rows, row);
            }
            g_hash_table_insert(by_text, text, row);
            const char *target =
                section == SECTION_CODE ? name_with_gpus(&subject) : subject.key[AXIS_TARGET];
            if (section != SECTION_CODE || !g_ptr_array_find(row->targets, target, NULL))
                g_ptr_array_add(row->targets, (gpointer)target);
        }
    }
    g_ptr_array_sort(rows, compare_rows);
    return rows;
}

static void add_row(Table *table, const Row *row)
{
    g_autofree char *targets = words_join_first(" ", row->targets, LISTED_TARGETS);
    table_row(table, row->kernel, row->toolchain, targets, NULL);
    g_auto(GStrv) columns = g_strsplit(row->columns, "\t", -1);
    for (char **column = columns; *column; column++)
        table_cell(table, STYLE_PLAIN, "%s", *column);
}

/* Rows past `limit` are only counted. */
static void add_section(Block *page, Section section, const Comparison *comparison, guint limit)
{
    g_autoptr(GPtrArray) rows = gather_rows(section, comparison);
    if (rows->len == 0)
        return;
    gboolean timed = section == SECTION_SLOWER || section == SECTION_FASTER;
    Table *table = block_table(
        block_section(page, section <= SECTION_SLOWER ? STYLE_BAD : STYLE_BOLD, "%s", section_title(section)),
        timed ? "lllrrl" : "l");
    if (section >= SECTION_CODE || section == SECTION_WORSE)
        table_row(table, "kernel", "with", "target", "change", NULL);
    else
        table_row(table, "kernel", "with", "target", comparison->base ? "base" : "old",
                  comparison->base ? "this" : "new", timed ? "change" : NULL, NULL);
    if (section <= SECTION_SLOWER && !((Row *)rows->pdata[rows->len - 1])->fails)
        table_cell(table, STYLE_PLAIN, "gate");
    for (guint i = 0; i < MIN(rows->len, limit); i++)
        add_row(table, rows->pdata[i]);
    if (rows->len > limit) {
        table_row(table, NULL);
        table_cell(table, STYLE_DIM, "and %u more rows", rows->len - limit);
    }
}

static int compare_shares(gconstpointer a, gconstpointer b)
{
    return bench_compare_shares(&(*(const Pair *const *)a)->after, &(*(const Pair *const *)b)->after);
}

/* Those that changed come first. */
static void add_plots(Block *page, const Comparison *comparison)
{
    g_autoptr(GPtrArray) pairs = g_ptr_array_new(), same = g_ptr_array_new();
    for (guint i = 0; i < comparison->pairs->len; i++) {
        Pair *pair = &g_array_index(comparison->pairs, Pair, i);
        if (pair->shift.speed != SPEED_UNTIMED && cell_is_bench(pair->after))
            g_ptr_array_add(pair->shift.speed == SPEED_SAME && pair->after->kind != KIND_BENCH ? same : pairs,
                            pair);
    }
    g_ptr_array_sort(pairs, compare_shares);
    g_ptr_array_sort(same, compare_shares);
    g_ptr_array_extend(pairs, same, NULL, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < pairs->len; i++) {
        g_ptr_array_add(all, (gpointer)((const Pair *)pairs->pdata[i])->before);
        g_ptr_array_add(all, (gpointer)((const Pair *)pairs->pdata[i])->after);
    }
    Axes named = axes_varying(all) & ~AXES(AXIS_KERNEL) & ~AXES(AXIS_HOST_CXX);
    for (guint i = 0; i < MIN(pairs->len, BENCH_PLOTS); i++) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new(), labels = words_new();
        for (guint j = 0; j < 2; j++) {
            g_autofree char *axes = wording_axes(all->pdata[2 * i + j], named);
            g_ptr_array_add(cells, all->pdata[2 * i + j]);
            words_printf(labels, "%s%s%s", j ? "new" : "old", *axes ? ", " : "", axes);
        }
        bench_plot(page, cells, labels);
    }
}

/* Rows in a section. A pull request's comment holds 65,536 characters; JSON and TAP are never cut. */
#define ROW_LIMIT 50

Block *compare_page(const Comparison *comparison, gboolean is_comment)
{
    Block *page = document_new();
    g_autofree char *summary = comparison_summary(comparison);
    Style style = comparison_status(comparison) == STATUS_OK ? STYLE_GOOD : STYLE_BAD;
    if (is_comment) {
        block_paragraph(page, !comparison->against ? STYLE_BOLD : style, "%s", summary);
        if (comparison->against)
            block_item(page, "%s", comparison->against);
        block_items(page, comparison->notes);
    }
    shipments_add_section(page, comparison->shipped);
    for (Section section = 0; section < SECTION_COUNT; section++)
        if (section != SECTION_KNOWN || comparison->against)
            add_section(page, section, comparison,
                        is_comment || section > SECTION_SLOWER ? ROW_LIMIT : G_MAXUINT);
    add_plots(page, comparison);
    if (!is_comment) {
        block_items(page, comparison->notes);
        block_paragraph(page, style, "%s", summary);
    }
    return page;
}

void compare_write_table(const Comparison *comparison, gboolean colour, FILE *out)
{
    g_autoptr(Block) page = compare_page(comparison, FALSE);
    document_write_text(page, out, colour, 0);
}

void compare_write_markdown(const Comparison *comparison, gboolean colour G_GNUC_UNUSED, FILE *out)
{
    g_autoptr(Block) page = compare_page(comparison, TRUE);
    document_write_markdown(page, out);
}
