/* The support table itself, with its legend and its notes on causes. */
#include <string.h>

#include "base/text.h"
#include "causes/cause.h"
#include "cuda/facts.h"
#include "report/mark.h"
#include "report/pages.h"
#include "report/pivot.h"
#include "report/ranges.h"
#include "report/wording.h"

static const struct {
    const char *word, *meaning;
} legend[] = {
    {"ran", "ran on a GPU named below, and its answer was checked"},
    {"ran as", "that GPU's host and device code ran on a GPU named below, within its limits, and the answer "
               "was checked"},
    {"compiles", "builds, and has not been seen to run"},
    {"no load", "builds, and the GPU or its driver refused it"},
    {"no target", "the toolkit refuses the target"},
    {"fails", "does not build"},
    {"hangs", "ran out of time"},
    {"crashes", "ran and crashed"},
    {"wrong", "ran and gave a wrong answer"},
    {"flaky", "a repeat gave another outcome"},
    {"in part", "true of some of the cells folded here"},
    {"if forced", "--force-arch built it, and the project does not ship that"},
    {"–", "not tried"},
};

typedef struct {
    const Report *report;
    const Pivot *pivot;
    guint32 causes;    /* all that have a note */
    GHashTable *all;   /* the distinct entries */
    GHashTable *words; /* the set of those of the legend that they use */
} SupportTable;

static void append_note_number(GString *text, guint32 causes, Cause cause)
{
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    int number = 1 + __builtin_popcount(causes & ((1U << cause) - 1));
    g_string_append(text, number >= 10 ? raised[number / 10] : "");
    g_string_append(text, raised[number % 10]);
}

/* Equal entries are one string, which `support` owns. */
static const char *entry_at(const SupportTable *support, guint row, guint col)
{
    const Fold *fold = pivot_at(support->pivot, row, col);
    gboolean by_gpu = ((AXES(support->report->rows) | AXES(support->report->cols)) & AXES_RUN) != 0;
    /* That the toolkit at hand lacked a library says nothing of the code. */
    gboolean tried = fold->worst && !(fold->causes == 1U << CAUSE_LIBRARY_MISSING &&
                                      fold->worst->expected_by == EXPECTED_BY_NEEDS);
    const char *word = !tried                                         ? "–"
                       : by_gpu && mark_is_for_other_gpu(fold->worst) ? "no load"
                                                                      : mark_of(fold->worst).word;
    g_autoptr(GString) text = g_string_new(word);
    g_hash_table_add(support->words, (gpointer)word);
    if (tried && fold->failures > 0 && fold->failures < fold->cells) {
        g_string_append(text, " in part");
        g_hash_table_add(support->words, "in part");
    }
    if (tried && fold->worst->forced_arch) {
        g_string_append(text, " if forced");
        g_hash_table_add(support->words, "if forced");
    }
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!(fold->causes & 1U << cause))
            continue;
        g_string_append_c(text, ' ');
        append_note_number(text, support->causes, cause);
    }
    if (!g_hash_table_contains(support->all, text->str))
        g_hash_table_add(support->all, g_strdup(text->str));
    return g_hash_table_lookup(support->all, text->str);
}

static GPtrArray *find_ranges(const SupportTable *support, gboolean of_rows)
{
    const Groups *along = of_rows ? support->pivot->rows : support->pivot->cols;
    const Groups *across = of_rows ? support->pivot->cols : support->pivot->rows;
    g_autoptr(GPtrArray) contents = words_new();
    for (guint i = 0; i < along->len; i++) {
        GString *content = g_string_new(NULL);
        for (guint j = 0; j < across->len; j++)
            g_string_append_printf(content, "%s|",
                                   of_rows ? entry_at(support, i, j) : entry_at(support, j, i));
        g_ptr_array_add(contents, g_string_free(content, FALSE));
    }
    return ranges_new(along, of_rows ? support->report->rows : support->report->cols, contents);
}

/* All the products of one arch, or the best known of each in a range. Plain PTX is also for all later ones.
 */
static char *products_of(const Groups *targets, const Range *range)
{
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < range->lines->len; i++) {
        Target target = cell_target(groups_first(targets, range_line(range, i)));
        const char *best_known = facts_best_known(target.arch);
        if (!*best_known)
            continue;
        if (target.ptx && !target.suffix)
            return g_strconcat(best_known, " and later", NULL);
        words_add(names, range->lines->len > 1 ? best_known : facts_products(target.arch), NULL);
    }
    return words_join(", ", names);
}

static void add_table(Block *page, const SupportTable *support)
{
    const Report *report = support->report;
    g_autoptr(GPtrArray) rows = find_ranges(support, TRUE), cols = find_ranges(support, FALSE);
    gboolean products = report->rows == AXIS_TARGET;
    Table *table = block_table(page, products ? "llc" : "lc");
    table_row(table, axis_name(report->rows), products ? "GPUs" : NULL, NULL);
    for (guint j = 0; j < cols->len; j++)
        table_cell(table, STYLE_PLAIN, "%s", ((const Range *)cols->pdata[j])->label);
    for (guint i = 0; i < rows->len; i++) {
        const Range *row = rows->pdata[i];
        g_autofree char *names = products ? products_of(support->pivot->rows, row) : NULL;
        table_row(table, row->label, names, NULL);
        for (guint j = 0; j < cols->len; j++) {
            guint down = range_line(row, 0), across = range_line(cols->pdata[j], 0);
            const Fold *fold = pivot_at(support->pivot, down, across);
            gboolean ran = fold->worst && cell_evidence(fold->worst) == EVIDENCE_RAN;
            table_cell(table, ran ? STYLE_BOLD : STYLE_PLAIN, "%s", entry_at(support, down, across));
        }
    }
}

static void add_legend(Block *page, const SupportTable *support)
{
    for (gsize i = 0; i < G_N_ELEMENTS(legend); i++)
        if (g_hash_table_contains(support->words, legend[i].word))
            block_term(page, STYLE_PLAIN, legend[i].word, legend[i].meaning);
}

static void add_note(Block *page, const SupportTable *support, Cause cause)
{
    const Report *report = support->report;
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (guint i = 0; i < report->results->cells->len; i++) {
        Cell *cell = report->results->cells->pdata[i];
        if (cell->cause == cause && mark_is_fault(cell))
            g_ptr_array_add(cells, cell);
    }
    g_autoptr(GString) number = g_string_new(NULL);
    append_note_number(number, support->causes, cause);
    Axes folded = report->varying & ~(AXES(report->rows) | AXES(report->cols));
    g_autofree char *where = wording_scope(cells, folded);
    Block *item = block_item(page, "%s ", number->str);
    block_append(item, STYLE_CODE, "%s", cause_name(cause));
    block_append(item, STYLE_PLAIN, *where ? ": %s (%s)." : ": %s.%s", cause_summary(cause), where);
}

void part_support_table(Block *page, const Report *report)
{
    g_autoptr(Pivot) pivot = pivot_new(report->results->cells, AXES(report->rows), AXES(report->cols));
    g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) words = g_hash_table_new(g_str_hash, g_str_equal);
    SupportTable support = {report, pivot, 0, all, words};
    for (guint row = 0; row < pivot->rows->len; row++)
        for (guint col = 0; col < pivot->cols->len; col++)
            support.causes |= pivot_at(pivot, row, col)->causes;
    add_table(page, &support);
    add_legend(page, &support);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (support.causes & 1U << cause)
            add_note(page, &support, cause);
}
