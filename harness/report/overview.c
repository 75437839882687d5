#include "report/overview.h"

#include <string.h>

#include "base/text.h"
#include "cuda/dialect.h"
#include "report/mark.h"
#include "report/pages.h"
#include "report/wording.h"

#define GRID_ROWS 60

static gboolean is_one_test(const Cell *cell)
{
    return cell->kind == KIND_TEST;
}

static gboolean is_whole(const Cell *cell)
{
    return cell->kind == KIND_BUILD || cell->kind == KIND_TEST_COMMAND;
}

/* A file that is compiled in several ways has "-o OUTPUT" before the toolchain's flags. */
static gboolean belongs_to(const Cell *cell, const Cell *whole)
{
    const char *flags = cell->key[AXIS_FLAGS], *own = whole->key[AXIS_FLAGS];
    if (g_str_has_prefix(flags, "-o "))
        flags = strstr(flags + 2, " -") ? strstr(flags + 2, " -") + 1 : "";
    return axes_agree(AXES_TOOLCHAIN & ~AXES(AXIS_FLAGS), cell, whole) && strcmp(flags, own) == 0;
}

typedef struct {
    guint all, failed, passed, passed_as;
} Tally;

static void count(Tally *tally, const Cell *cell)
{
    tally->all++;
    tally->failed += outcome_is_failure(cell->outcome) || cell->verdict == VERDICT_FLAKY;
    tally->passed += cell_evidence(cell) == EVIDENCE_RAN;
    tally->passed_as += cell_evidence(cell) == EVIDENCE_RAN_AS;
}

static void add_build(Table *table, const Cell *build)
{
    if (!build)
        table_cell(table, STYLE_DIM, "none");
    else if (build->outcome == OUTCOME_BUILT)
        table_cell(table, mark_of(build).style, "builds");
    else
        table_cell(table, mark_of(build).style, "fails%s (%s)",
                   build->verdict == VERDICT_EXPECTED_FAILURE ? " as expected" : "",
                   cause_name(build->cause));
}

static void add_sources(Table *table, const GPtrArray *cells)
{
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL), failing = g_hash_table_new(NULL, NULL);
    g_autoptr(TargetSet) targets = target_set_new();
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        g_hash_table_add(files, (char *)cell->key[AXIS_KERNEL]);
        if (outcome_is_failure(cell->outcome))
            g_hash_table_add(failing, (char *)cell->key[AXIS_KERNEL]);
        target_set_add(targets, cell_target(cell));
    }
    g_autofree char *some = wording_count(g_hash_table_size(files), "file");
    g_autofree char *few =
        targets->len > 3 ? wording_count(targets->len, "target") : arch_list_names(targets);
    guint failed = g_hash_table_size(failing);
    if (!cells->len)
        table_cell(table, STYLE_DIM, "none");
    else if (failed)
        table_cell(table, STYLE_PLAIN, "%u of %s fail%s, for %s", failed, some, failed == 1 ? "s" : "", few);
    else
        table_cell(table, STYLE_PLAIN, "%s, for %s", some, few);
}

/* Counts single tests where there are any, and else runs of the command. Running as another GPU is kept
 * apart. */
static void add_tests(Table *table, const Cell *build, Tally commands, Tally tests)
{
    Tally shown = tests.all ? tests : commands;
    guint rest = shown.all - shown.failed - shown.passed - shown.passed_as;
    g_autoptr(GPtrArray) parts = words_new();
    if (shown.failed)
        words_printf(parts, "%u failed", shown.failed);
    else if (commands.failed)
        words_add(parts, "the command failed", NULL);
    if (shown.passed)
        words_printf(parts, "%u passed", shown.passed);
    if (shown.passed_as)
        words_printf(parts, "%u passed as other GPUs", shown.passed_as);
    if (rest && tests.all)
        words_printf(parts, "%u skipped or without a verdict", rest);
    else if (rest)
        words_add(parts, parts->len ? "some without a verdict" : "nothing ran on a GPU", NULL);
    if (!shown.all)
        words_add(parts, build && build->tests_not_reached ? "never reached" : "none", NULL);
    g_autofree char *text = words_join(", ", parts);
    table_cell(table,
               shown.failed || commands.failed ? STYLE_BAD
               : shown.passed                  ? STYLE_GOOD
                                               : STYLE_PLAIN,
               "%s", text);
}

static void add_row(Table *table, const Report *report, const Cell *toolchain, Axes named)
{
    const GPtrArray *cells = report->results->cells;
    const Cell *build = NULL;
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    Tally commands = {0}, tests = {0};
    for (guint i = 0; i < cells->len; i++) {
        Cell *cell = cells->pdata[i];
        if (!belongs_to(cell, toolchain))
            continue;
        if (cell->kind == KIND_BUILD)
            build = cell;
        else if (cell_is_test(cell))
            count(is_one_test(cell) ? &tests : &commands, cell);
        else if (!cell_is_bench(cell))
            g_ptr_array_add(sources, cell);
    }
    g_autofree char *name = wording_axes(toolchain, named & wording_stated_axes(toolchain));
    table_row(table, name, NULL);
    add_build(table, build);
    add_sources(table, sources);
    add_tests(table, build, commands, tests);
}

static GPtrArray *choose(const GPtrArray *cells, gboolean (*test)(const Cell *), gboolean wanted)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++)
        if (test(cells->pdata[i]) == wanted)
            g_ptr_array_add(chosen, cells->pdata[i]);
    return chosen;
}

gboolean overview_has_project(const Report *report)
{
    g_autoptr(GPtrArray) wholes = choose(report->results->cells, is_whole, TRUE);
    return wholes->len > 0;
}

void part_overview(Block *page, const Report *report)
{
    g_autoptr(GPtrArray) wholes = choose(report->results->cells, is_whole, TRUE);
    if (!wholes->len)
        return;
    g_autoptr(Groups) toolchains = groups_by_axes(wholes, AXES_TOOLCHAIN);
    Table *table = block_table(page, "l");
    table_row(table, "Toolchain", "Build", "CUDA sources", "Tests", NULL);
    for (guint i = 0; i < toolchains->len; i++)
        add_row(table, report, groups_first(toolchains, i), AXES_TOOLCHAIN);
}

static gboolean fits(const GPtrArray *cells)
{
    g_autoptr(Groups) rows = groups_by_axes(cells, AXES_UNIT);
    return rows->len <= GRID_ROWS;
}

GPtrArray *overview_grid_cells(const Report *report)
{
    GPtrArray *cells = report->results->cells;
    if (fits(cells))
        return g_ptr_array_ref(cells);
    GPtrArray *fewer = choose(cells, is_one_test, FALSE);
    if (!fits(fewer))
        g_ptr_array_set_size(fewer, 0);
    return fewer;
}

GPtrArray *overview_logs(const Report *report)
{
    GPtrArray *logs = words_new();
    g_autoptr(GPtrArray) wholes = choose(report->results->cells, is_whole, TRUE);
    for (guint i = 0; i < wholes->len; i++)
        if (((const Cell *)wholes->pdata[i])->log)
            words_add_once(logs, ((const Cell *)wholes->pdata[i])->log);
    return logs;
}
