/* The answer for a project: a row for each GPU, and a column for each toolchain and configuration. */
#include "report/overview.h"

#include "document/terminal.h"
#include "inspect/coverage.h"
#include "report/pages.h"
#include "report/support_words.h"
#include "report/wording.h"
#include "results/groups.h"
#include "results/shipped.h"

enum {
    TABLE_ROWS = 60,  /* of a support table */
    GPU_ROWS = 14,    /* with more, or with tests or a failed build, like GPUs share a row */
    NAMES_WIDTH = 28, /* of such a row */
    OLDEST_GPU = 50,
    FILES_SHOWN = 4,
    GAP = 2,
};

typedef struct {
    const Cell *key, *build; /* the latter may be NULL */
    GPtrArray *built, *tests;
} Column;

typedef struct {
    char *name;
    TargetSet *gpus;
    const Cell *place; /* a test that ran on or as it, or NULL */
} Row;

typedef struct {
    const Report *report;
    GArray *columns, *rows;
    TargetSet *gpus; /* of all rows */
    gboolean names_compiler;
} Overview;

static void column_clear(gpointer column)
{
    g_ptr_array_unref(((Column *)column)->built);
    g_ptr_array_unref(((Column *)column)->tests);
}

static void row_clear(gpointer row)
{
    g_free(((Row *)row)->name);
    g_array_unref(((Row *)row)->gpus);
}

static const Column *column_at(const Overview *overview, guint i)
{
    return &g_array_index(overview->columns, Column, i);
}

static gboolean is_whole(const Cell *cell)
{
    return cell->kind == KIND_BUILD || cell->kind == KIND_TEST_COMMAND;
}

static gboolean is_no_single_test(const Cell *cell)
{
    return cell->kind != KIND_TEST;
}

static GArray *find_columns(const Results *results)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_ptr_array_extend(cells, results->cells, NULL, NULL);
    for (guint i = 0; i < results->untried->len; i++)
        if (((const Cell *)results->untried->pdata[i])->kind == KIND_BUILD)
            g_ptr_array_add(cells, results->untried->pdata[i]);
    g_autoptr(GPtrArray) wholes = cells_where(cells, is_whole);
    g_autoptr(Groups) toolchains = groups_by_axes(wholes, AXES_TOOLCHAIN);
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(Column));
    g_array_set_clear_func(columns, column_clear);
    for (guint i = 0; i < toolchains->len; i++) {
        Column column = {groups_first(toolchains, i), NULL, g_ptr_array_new(), g_ptr_array_new()};
        for (guint j = 0; j < cells->len; j++) {
            Cell *cell = cells->pdata[j];
            if (!cell_shares_build(cell, column.key))
                continue;
            column.build = cell->kind == KIND_BUILD ? cell : column.build;
            if (cell->kind == KIND_BUILD || cell->kind == KIND_SOURCE)
                g_ptr_array_add(column.built, cell);
            else if (cell_is_test(cell) && cell->key[AXIS_GPU])
                g_ptr_array_add(column.tests, cell);
        }
        g_array_append_val(columns, column);
    }
    return columns;
}

static Axes place_axes(const Cell *cell)
{
    return AXES_PLACE | (cell->among_drivers ? AXES(AXIS_DRIVER) : 0);
}

typedef struct {
    guint all, failed, unexpected, passed;
} TestCount;

static void count(TestCount *tally, const Cell *cell)
{
    tally->all++;
    tally->failed += outcome_is_failure(cell->outcome) || cell->verdict == VERDICT_FLAKY;
    tally->unexpected += verdict_is_unexpected(cell->verdict);
    tally->passed += cell_evidence(cell) > EVIDENCE_COMPILES;
}

/* Takes the words for what fails. */
static Phrase failure_entry(gboolean unexpected, char *what)
{
    g_autofree char *taken = what,
                    *text = g_strdup_printf("fails%s (%s)", unexpected ? "" : " as expected", taken);
    return (Phrase){text_intern(text), unexpected ? STYLE_BAD : STYLE_WARN};
}

/* A failed build leaves nothing for any GPU. Those whose own code fails are told from the rest. */
static Phrase failed_build_entry(const Column *column, const GpuSupport *support)
{
    guint sources = 0;
    for (guint i = 0; i < support->failures->len; i++)
        sources += ((const Cell *)support->failures->pdata[i])->kind == KIND_SOURCE;
    return failure_entry(
        verdict_is_unexpected(column->build->verdict),
        sources ? g_strdup_printf("%u source%s not build", sources, sources == 1 ? " does" : "s do")
                : g_strdup("the build"));
}

/* A `brief` one leaves out the driver, and the count of tests that passed. */
static Phrase entry_of(const Column *column, int gpu, const Cell *place, gboolean brief)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_ptr_array_extend(cells, column->built, NULL, NULL);
    TestCount commands = {0}, tests = {0};
    for (guint i = 0; place && i < column->tests->len; i++) {
        Cell *cell = column->tests->pdata[i];
        if (axes_agree(place_axes(place), cell, place)) {
            g_ptr_array_add(cells, cell);
            count(cell->kind == KIND_TEST ? &tests : &commands, cell);
        }
    }
    if (!cells->len)
        return support_entry(&(GpuSupport){0}, NULL);
    g_auto(GpuSupport) support = gpu_support_judge(cells, gpu);
    if (column->build && outcome_is_failure(column->build->outcome) && !support.counts[EVIDENCE_UNSUPPORTED])
        return failed_build_entry(column, &support);
    g_autofree char *all = wording_count(tests.all, "test"), *passed = wording_count(tests.passed, "test");
    if (tests.failed || commands.failed)
        return failure_entry(tests.unexpected || commands.unexpected,
                             tests.failed ? g_strdup_printf("%u of %s", tests.failed, all)
                                          : g_strdup("the test command"));
    if (!column->build && !support.counts[EVIDENCE_RAN] && !support.counts[EVIDENCE_RAN_AS])
        return (Phrase){"no verdict", STYLE_WARN};
    g_autofree char *remark = tests.passed && !brief ? g_strconcat(passed, " passed", NULL) : NULL;
    support.driver = brief || commands.all ? 0 : support.driver;
    Phrase entry = support_entry(&support, remark);
    /* A project need not be for every GPU. */
    return (Phrase){entry.text,
                    !place && entry.style == STYLE_BAD && !support.failures->len ? STYLE_DIM : entry.style};
}

static void add_row(Overview *overview, char *name, int gpu, const Cell *place)
{
    Row row = {name, target_set_new(), place};
    target_set_add(row.gpus, target_of_arch(gpu));
    target_set_add_all(overview->gpus, row.gpus);
    g_array_append_val(overview->rows, row);
}

static int compare_places(gconstpointer a, gconstpointer b)
{
    return cell_gpu_arch((*(GPtrArray *const *)a)->pdata[0]) -
           cell_gpu_arch((*(GPtrArray *const *)b)->pdata[0]);
}

static void add_tested_rows(Overview *overview)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    for (guint i = 0; i < overview->columns->len; i++)
        g_ptr_array_extend(tests, column_at(overview, i)->tests, NULL, NULL);
    g_autoptr(Groups) places = groups_by_axes(tests, tests->len ? place_axes(tests->pdata[0]) : 0);
    g_ptr_array_sort(places, compare_places);
    for (guint i = 0; i < places->len; i++) {
        const Cell *place = groups_first(places, i);
        int gpu = cell_gpu_arch(place);
        GString *name = g_string_new(place->key[AXIS_AS] ? place->key[AXIS_PRODUCT] ?: support_products(gpu)
                                                         : place->key[AXIS_GPU]);
        if (place->key[AXIS_AS] && overview->report->varying & AXES(AXIS_GPU))
            g_string_append_printf(name, " on %s", place->key[AXIS_GPU]);
        if (place->among_drivers && place->key[AXIS_DRIVER])
            g_string_append_printf(name, ", driver %s", place->key[AXIS_DRIVER]);
        add_row(overview, g_string_free(name, FALSE), gpu, place);
    }
}

/* Those that this CUDA has not dropped, and future ones. */
static TargetSet *list_usual_gpus(int cuda)
{
    TargetSet *gpus = target_set_new();
    for (const ArchFacts *row = facts_archs; row->arch; row++)
        if (row->products && row->arch >= OLDEST_GPU && !row->tegra && (!row->dropped || cuda < row->dropped))
            target_set_add(gpus, target_of_arch(row->arch));
    target_set_add(gpus, target_of_arch(FACTS_FUTURE_ARCH));
    return gpus;
}

/* Those that something was built for. Where files say what loads, also all that the toolkit knows. */
static TargetSet *find_other_gpus(const Overview *overview)
{
    g_autoptr(TargetSet) gpus = target_set_new();
    for (guint i = 0; i < overview->columns->len; i++) {
        const Column *column = column_at(overview, i);
        g_autoptr(TargetSet) own = gpu_support_gpus(column->built);
        target_set_add_all(gpus, own);
        if (!column->build || !shipped_is_known(column->build))
            continue;
        g_autoptr(TargetSet) usual = list_usual_gpus(cell_cuda(column->key));
        target_set_add_all(gpus, usual);
    }
    return target_set_subtract(gpus, overview->gpus);
}

/* Adds a GPU to the last row, if that has room for its name. */
static gboolean join_last_row(Overview *overview, int gpu)
{
    Row *row = &g_array_index(overview->rows, Row, overview->rows->len - 1);
    const char *before = row->gpus->len > 1 ? row->name : facts_best_known(target_set_at(row->gpus, 0).arch),
               *own = facts_best_known(gpu);
    g_autofree char *name = g_strconcat(before, ", ", own, NULL);
    if (!*before || !*own || strlen(name) > NAMES_WIDTH)
        return FALSE;
    g_free(row->name);
    row->name = g_steal_pointer(&name);
    target_set_add(row->gpus, target_of_arch(gpu));
    target_set_add_all(overview->gpus, row->gpus);
    return TRUE;
}

static void add_other_rows(Overview *overview)
{
    g_autoptr(TargetSet) gpus = find_other_gpus(overview);
    gboolean share = overview->rows->len || gpus->len > GPU_ROWS;
    for (guint i = 0; i < overview->columns->len; i++)
        share |= column_at(overview, i)->build && outcome_is_failure(column_at(overview, i)->build->outcome);
    g_autofree char *last = NULL;
    for (guint i = 0; i < gpus->len; i++) {
        int gpu = target_set_at(gpus, i).arch;
        g_autoptr(GPtrArray) entries = words_new();
        for (guint j = 0; share && j < overview->columns->len; j++)
            words_add(entries, entry_of(column_at(overview, j), gpu, NULL, FALSE).text, NULL);
        g_autofree char *all = words_join("\n", entries);
        if (!share || g_strcmp0(all, last) != 0 || !join_last_row(overview, gpu))
            add_row(overview, g_strdup(support_products(gpu)), gpu, NULL);
        g_free(last);
        last = g_steal_pointer(&all);
    }
}

static Phrase build_entry(const Overview *overview, const Column *column, gboolean brief)
{
    const Cell *build = column->build;
    if (!build || !build->outcome)
        return (Phrase){build ? "not tried" : "none", STYLE_DIM};
    if (outcome_is_failure(build->outcome))
        return failure_entry(verdict_is_unexpected(build->verdict),
                             g_strconcat(cause_name(build->cause) ?: "other",
                                         build->tests_not_reached && !brief ? "; tests never reached" : "",
                                         NULL));
    g_autoptr(Groups) names = groups_by_axes(column->built, AXES(AXIS_KERNEL));
    g_autofree char *sources = wording_count(names->len - 1, brief ? "source" : "CUDA source");
    g_autofree char *text =
        g_strjoin(", ", sources, brief || overview->names_compiler ? NULL : build->key[AXIS_HOST_CXX], NULL);
    return (Phrase){text_intern(text), STYLE_PLAIN};
}

/* A column's phrases: its heading, an entry for each row, and one for the build. */
static GArray *word_column(const Overview *overview, const Column *column, gboolean brief)
{
    GArray *phrases = g_array_new(FALSE, FALSE, sizeof(Phrase));
    Axes axes = AXES_TOOLCHAIN & wording_stated_axes(column->key) &
                ~(overview->names_compiler ? 0 : AXES(AXIS_HOST_CXX));
    g_autofree char *name = wording_axes(column->key, axes),
                    *heading = g_strconcat(name, column->key->forced_arch ? ", forced archs" : "", NULL);
    g_array_append_vals(phrases, &(Phrase){text_intern(heading), STYLE_PLAIN}, 1);
    for (guint i = 0; i < overview->rows->len; i++) {
        const Row *row = &g_array_index(overview->rows, Row, i);
        Phrase entry = entry_of(column, target_set_at(row->gpus, 0).arch, row->place, brief);
        g_array_append_val(phrases, entry);
    }
    Phrase build = build_entry(overview, column, brief);
    return g_array_append_val(phrases, build);
}

static GArray *word_labels(const Overview *overview, gboolean numbers)
{
    GArray *phrases = g_array_new(FALSE, FALSE, sizeof(Phrase));
    /* A range must not span a GPU that has no row. */
    g_autoptr(TargetSet) all = list_usual_gpus(0);
    target_set_add_all(all, overview->gpus);
    g_array_append_vals(phrases, &(Phrase){numbers ? "Capability" : "GPU", STYLE_PLAIN}, 1);
    for (guint i = 0; i < overview->rows->len; i++) {
        const Row *row = &g_array_index(overview->rows, Row, i);
        g_autofree char *capabilities = gpu_names(row->gpus, all);
        g_array_append_vals(phrases, &(Phrase){text_intern(numbers ? capabilities : row->name), STYLE_PLAIN},
                            1);
    }
    return g_array_append_vals(phrases, &(Phrase){numbers ? "" : "(build)", STYLE_PLAIN}, 1);
}

/* The first two are the labels. */
static GPtrArray *word_columns(const Overview *overview, gboolean brief)
{
    GPtrArray *columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_ptr_array_add(columns, word_labels(overview, FALSE));
    g_ptr_array_add(columns, word_labels(overview, TRUE));
    for (guint i = 0; i < overview->columns->len; i++)
        g_ptr_array_add(columns, word_column(overview, column_at(overview, i), brief));
    return columns;
}

static int width_of(const GArray *phrases)
{
    int width = 0;
    for (guint i = 0; i < phrases->len; i++)
        width = MAX(width, terminal_width_of(g_array_index(phrases, Phrase, i).text));
    return width + GAP;
}

/* The end of the columns from `first` on that fit beside the labels. One always does. */
static guint end_of_band(const GPtrArray *columns, guint first, int width)
{
    int used =
        width_of(columns->pdata[0]) + width_of(columns->pdata[1]) + width_of(columns->pdata[first]) - GAP;
    guint end = first + 1;
    while (end < columns->len && (used += width_of(columns->pdata[end])) <= width)
        end++;
    return end;
}

static void add_tables(Block *page, const Overview *overview)
{
    const Report *report = overview->report;
    int width = report->for_terminal ? report->width ?: REPORT_WIDTH : G_MAXINT;
    g_autoptr(GPtrArray) full = word_columns(overview, FALSE),
                         brief = end_of_band(full, 2, width) < full->len && !report->verbose
                                     ? word_columns(overview, TRUE)
                                     : NULL;
    const GPtrArray *columns = brief ?: full;
    for (guint first = 2, end; first < columns->len; first = end) {
        end = end_of_band(columns, first, width);
        Table *table = block_table(page, "l");
        for (guint row = 0; row < overview->rows->len + 2; row++) {
            table_row(table, NULL);
            for (guint i = 0; i < end; i = i == 1 ? first : i + 1) {
                Phrase phrase = g_array_index((GArray *)columns->pdata[i], Phrase, row);
                table_text(table, phrase.style, phrase.text);
            }
        }
    }
}

/* The tests may pass on a GPU without loading all that the project ships. */
static void add_files_left_out(Block *page, const Overview *overview)
{
    for (guint i = 0; i < overview->rows->len; i++) {
        const Row *row = &g_array_index(overview->rows, Row, i);
        g_autoptr(GPtrArray) names = words_new();
        for (guint j = 0; row->place && j < overview->columns->len; j++) {
            const GPtrArray *built = column_at(overview, j)->built;
            if (!built->len)
                continue;
            g_auto(GpuSupport) support = gpu_support_judge(built, target_set_at(row->gpus, 0).arch);
            for (TextList file = support.not_loading; file && *file; file++)
                words_add_once(names, *file);
        }
        g_autofree char *list = words_join_some(names, FILES_SHOWN);
        if (names->len)
            block_paragraph(page, STYLE_WARN, "Files that lack code for %s: %s.", row->name, list);
    }
}

void part_overview(Block *page, const Report *report)
{
    if (!overview_has_project(report->results))
        return;
    g_autoptr(GArray) columns = find_columns(report->results), rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(TargetSet) gpus = target_set_new();
    g_array_set_clear_func(rows, row_clear);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (guint i = 0; i < columns->len; i++)
        g_ptr_array_add(keys, (Cell *)g_array_index(columns, Column, i).key);
    Overview overview = {report, columns, rows, gpus, axes_need_compiler(keys, AXES_TOOLCHAIN)};
    add_tested_rows(&overview);
    add_other_rows(&overview);
    add_tables(page, &overview);
    add_files_left_out(page, &overview);
}

gboolean overview_has_project(const Results *results)
{
    g_autoptr(GPtrArray) wholes = cells_where(results->cells, is_whole);
    return wholes->len > 0;
}

GPtrArray *overview_other_cells(const Report *report)
{
    const GPtrArray *cells = report->results->cells;
    g_autoptr(GPtrArray) wholes = cells_where(cells, is_whole);
    GPtrArray *others = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++) {
        guint j = 0;
        while (j < wholes->len && !cell_shares_build(cells->pdata[i], wholes->pdata[j]))
            j++;
        if (j == wholes->len && !((const Cell *)cells->pdata[i])->log)
            g_ptr_array_add(others, cells->pdata[i]);
    }
    return others;
}

static gboolean fits(const GPtrArray *cells)
{
    g_autoptr(Groups) rows = groups_by_axes(cells, AXES_UNIT);
    return rows->len <= TABLE_ROWS;
}

GPtrArray *overview_table_cells(const Report *report)
{
    GPtrArray *cells = report->results->cells;
    if (report->verbose || fits(cells))
        return g_ptr_array_ref(cells);
    GPtrArray *fewer = cells_where(cells, is_no_single_test);
    if (!fits(fewer))
        g_ptr_array_set_size(fewer, 0);
    return fewer;
}

GPtrArray *overview_logs(const Report *report)
{
    GPtrArray *logs = words_new();
    g_autoptr(GPtrArray) wholes = cells_where(report->results->cells, is_whole);
    for (guint i = 0; i < wholes->len; i++)
        words_add_once(logs, ((const Cell *)wholes->pdata[i])->log);
    return logs;
}
