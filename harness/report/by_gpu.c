/* `report --by gpu`: the table for a project's users, in their words. It holds no date or timing, so that it
 * changes only when support does. */
#include "base/text.h"
#include "inspect/coverage.h"
#include "report/pages.h"
#include "report/support_words.h"
#include "results/shipped.h"

enum { NAMES_SHOWN = 4 };

typedef struct {
    const Report *report;
    TargetSet *gpus;
    Groups *versions;
    GArray *entries; /* GpuSupport, a row at a time */
} GpuTable;

static void table_clear(GpuTable *table)
{
    g_array_unref(table->gpus);
    g_ptr_array_unref(table->versions);
    g_array_unref(table->entries);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuTable, table_clear)

static const char *version_of(const Cell *cell)
{
    return axis_value_coarse(AXIS_TOOLKIT, cell->key[AXIS_TOOLKIT]);
}

/* A column's heading. */
static char *version_key(const Cell *cell)
{
    const char *config = cell->key[AXIS_CONFIG];
    return g_strdup_printf("CUDA %s%s%s", version_of(cell), *config ? ", " : "", config);
}

static int compare_versions(gconstpointer a, gconstpointer b)
{
    const Cell *left = (*(GPtrArray *const *)a)->pdata[0], *right = (*(GPtrArray *const *)b)->pdata[0];
    return version_compare(version_of(left), version_of(right))
               ?: strcmp(left->key[AXIS_CONFIG], right->key[AXIS_CONFIG]);
}

static GpuTable table_of(const Report *report)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (guint i = 0; i < report->results->cells->len; i++)
        if (!((const Cell *)report->results->cells->pdata[i])->forced_arch)
            g_ptr_array_add(cells, report->results->cells->pdata[i]);
    /* One whose run is all that is left is among the cells already, as built. */
    for (guint i = 0; i < report->results->untried->len; i++)
        if (!((const Cell *)report->results->untried->pdata[i])->key[AXIS_GPU])
            g_ptr_array_add(cells, report->results->untried->pdata[i]);
    GpuTable table = {report, gpu_support_gpus(cells), groups_by_key(cells, version_key),
                      g_array_new(FALSE, FALSE, sizeof(GpuSupport))};
    g_array_set_clear_func(table.entries, (GDestroyNotify)gpu_support_clear);
    g_ptr_array_sort(table.versions, compare_versions);
    for (guint row = 0; row < table.gpus->len; row++)
        for (guint col = 0; col < table.versions->len; col++) {
            GpuSupport support =
                gpu_support_judge(table.versions->pdata[col], target_set_at(table.gpus, row).arch);
            g_array_append_val(table.entries, support);
        }
    return table;
}

static const GpuSupport *entry_at(const GpuTable *table, guint row, guint col)
{
    return &g_array_index(table->entries, GpuSupport, row * table->versions->len + col);
}

static void add_table(Block *page, const GpuTable *table)
{
    Table *rows = block_table(page, "l");
    table_row(rows, "GPU", "Generation", "Capability", NULL);
    for (guint col = 0; col < table->versions->len; col++) {
        g_autofree char *heading = version_key(groups_first(table->versions, col));
        table_text(rows, STYLE_PLAIN, heading);
    }
    for (guint row = 0; row < table->gpus->len; row++) {
        int gpu = target_set_at(table->gpus, row).arch;
        table_row(rows, support_products(gpu), facts_generation(gpu),
                  gpu == FACTS_FUTURE_ARCH ? "" : gpu_name(gpu), NULL);
        for (guint col = 0; col < table->versions->len; col++) {
            Phrase entry = support_entry(entry_at(table, row, col), NULL);
            table_text(rows, entry.style, entry.text);
        }
    }
}

static void add_legend(Block *page, const GpuTable *table)
{
    GpuSupport all = {0};
    for (guint i = 0; i < table->entries->len; i++) {
        const GpuSupport *support = &g_array_index(table->entries, GpuSupport, i);
        for (Evidence level = 0; level < EVIDENCE_COUNT; level++)
            all.counts[level] += support->counts[level];
        all.jit |= support->jit;
        all.no_verdict += support->no_verdict;
    }
    for (Evidence level = EVIDENCE_COUNT; level-- > 0;)
        if (all.counts[level])
            block_item(page, "\"%s\": %s.", support_levels[level].word, support_levels[level].meaning);
    if (all.no_verdict)
        block_item(page, "\"no verdict\": the test was skipped, used none of this code on the GPU, or could "
                         "not be checked as that GPU.");
    if (all.jit)
        block_item(
            page,
            "\"JIT\": the driver compiles code for that GPU as it loads, so the first start is slower.");
}

static const char *name_of(const Cell *cell)
{
    return cell->kind == KIND_BUILD ? "the build" : cell_is_test(cell) ? "the tests" : cell->key[AXIS_KERNEL];
}

static void name_failures(const GpuSupport *support, GPtrArray *names)
{
    for (guint i = 0; i < support->failures->len; i++)
        words_add_once(names, name_of(support->failures->pdata[i]));
}

static void name_files(const GpuSupport *support, GPtrArray *names)
{
    for (TextList file = support->not_loading; file && *file; file++)
        words_add_once(names, *file);
}

/* A line for each GPU that has names, or for each run of GPUs that have the same. */
static void add_names(Block *page, const GpuTable *table, const char *lead,
                      void (*name)(const GpuSupport *support, GPtrArray *names))
{
    g_autoptr(TargetSet) gpus = target_set_new();
    g_autofree char *last = NULL;
    for (guint row = 0; row <= table->gpus->len; row++) {
        g_autoptr(GPtrArray) names = words_new();
        for (guint col = 0; row < table->gpus->len && col < table->versions->len; col++)
            name(entry_at(table, row, col), names);
        words_sort(names);
        g_autofree char *text = words_join_some(names, NAMES_SHOWN), *where = gpu_names(gpus, table->gpus);
        if (last && strcmp(last, text) != 0) {
            if (*last)
                block_item(page, "%s %s: %s.", lead, where, last);
            g_array_set_size(gpus, 0);
        }
        if (row < table->gpus->len)
            target_set_add(gpus, target_set_at(table->gpus, row));
        g_free(last);
        last = g_steal_pointer(&text);
    }
}

/* A row stands for a whole capability, whose products may differ. */
static void note_products(GPtrArray *notes, const GPtrArray *cells)
{
    g_autoptr(Groups) gpus = groups_by_axes(cells, AXES_AS);
    g_autoptr(GPtrArray) names = words_new();
    for (guint i = 0; i < gpus->len; i++) {
        const GPtrArray *own = gpus->pdata[i];
        gboolean failed = FALSE;
        for (guint j = 0; j < own->len; j++)
            failed |= outcome_is_failure(((const Cell *)own->pdata[j])->outcome);
        const char *product = groups_first(gpus, i)->key[AXIS_PRODUCT];
        if (product)
            words_printf(names, "%s%s", product, failed ? " (with failures)" : "");
    }
    g_autofree char *list = words_join(", ", names);
    if (*list)
        words_printf(notes, "The products pretended were: %s.", list);
}

static GPtrArray *gather_notes(const Results *results)
{
    GPtrArray *notes = words_new();
    g_autoptr(GPtrArray) models = words_new(), absent = words_new();
    for (guint i = 0; i < results->cells->len; i++) {
        const Cell *cell = results->cells->pdata[i];
        words_add_once(models, cell->outcome == OUTCOME_PASSED ? cell->key[AXIS_GPU] : NULL);
        words_add_once(absent, cell->cause == CAUSE_LIBRARY_MISSING ? name_of(cell) : NULL);
    }
    words_sort(models);
    g_autofree char *ran = words_join(", ", models), *untried = words_join_some(absent, NAMES_SHOWN);
    words_printf(notes, *ran ? "The runs were on: %s." : "Nothing was seen to run on a GPU.%s", ran);
    note_products(notes, results->cells);
    if (shipped_any_forced(results->cells))
        words_add(notes, "What --force-arch built is left out, since the project does not ship that.", NULL);
    shipped_note_unknown(notes, results->cells, "the");
    if (*untried)
        words_printf(notes, "Not tried where a library was not installed: %s.", untried);
    for (guint i = 0; i < results->runs->len; i++) {
        const Run *run = results->runs->pdata[i];
        /* That sentence is for the project's developers. */
        for (TextList text = run->unchecked; text && *text; text++)
            words_add_once(notes, *text == run->not_linked
                                      ? "Each file was compiled by itself; no program was linked."
                                      : *text);
    }
    return notes;
}

Block *page_by_gpu(const Report *report)
{
    Block *page = document_new();
    page->embedded = TRUE;
    g_auto(GpuTable) table = table_of(report);
    part_alerts(page, report);
    if (table.gpus->len)
        add_table(page, &table);
    else
        block_paragraph(page, STYLE_PLAIN, "Nothing%s was built for any GPU.",
                        shipped_any_forced(report->results->cells) ? " that the project ships" : "");
    add_legend(page, &table);
    add_names(page, &table, "Failures on", name_failures);
    add_names(page, &table, "Files that lack code for", name_files);
    g_autoptr(GPtrArray) notes = gather_notes(report->results);
    block_items(page, notes);
    return page;
}

void by_gpu_write_json(const Report *report)
{
    g_auto(GpuTable) table = table_of(report);
    json_t *entries = json_array();
    for (guint i = 0; i < table.entries->len; i++) {
        const GpuSupport *support = &g_array_index(table.entries, GpuSupport, i);
        int gpu = target_set_at(table.gpus, i / table.versions->len).arch;
        json_t *counts = json_object();
        for (Evidence level = EVIDENCE_COUNT; level-- > 0;)
            if (support->counts[level])
                json_object_set_new(counts, evidence_name(level), json_integer(support->counts[level]));
        const Cell *column = groups_first(table.versions, i % table.versions->len);
        json_array_append_new(
            entries,
            json_pack("{ss ss so so sb so si so so}", "gpu", gpu_name(gpu), "products", support_products(gpu),
                      "cuda", json_text(version_of(column)), "evidence", counts, "jit", support->jit,
                      "oldest_driver", support->driver ? json_integer(support->driver) : json_null(),
                      "no_verdict", (int)support->no_verdict, "config", json_text(column->key[AXIS_CONFIG]),
                      "not_loading", json_words(support->not_loading)));
    }
    g_autoptr(GPtrArray) notes = gather_notes(report->results);
    g_autoptr(json_t) root = json_pack("{sb si so so}", "complete", results_are_whole(report->results),
                                       "not_tried", (int)report->results->untried->len, "notes",
                                       json_words(words_strv(notes)), "gpus", entries);
    json_dumpf(root, report->out, JSON_INDENT(2));
    fputc('\n', report->out);
}
