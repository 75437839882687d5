/* `archproof list`: the cells that `run` would build. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "build/command.h"
#include "cli/request.h"

#define GITHUB_JOB_LIMIT 256
#define GAP 2

typedef struct {
    const Selection *selection;
    const Request *request;
    gboolean commands;
    guint jobs; /* --shards, or 0 */
} Listing;

/* One source of one unit, for all its targets. */
typedef void (*RowVisit)(const Unit *unit, guint row, gpointer data);

static void visit_rows(const Selection *selection, RowVisit visit, gpointer data)
{
    for (guint i = 0; i < selection->units->len; i++)
        for (guint row = 0; row < unit_rows(selection->units->pdata[i]); row++)
            visit(selection->units->pdata[i], row, data);
}

static void measure_row(const Unit *unit, guint row, gpointer data)
{
    int *widths = data;
    Cell cell = unit_cell(unit, row, TARGET_HOST);
    for (Axis axis = 0; axis < AXIS_TARGET; axis++)
        if (*cell.key[axis])
            widths[axis] = MAX(widths[axis],
                               (int)MAX(g_utf8_strlen(cell.key[axis], -1), (glong)strlen(axis_name(axis))));
}

static void print_line(const char *const *texts, const int *widths)
{
    for (Axis axis = 0; axis < AXIS_TARGET; axis++)
        if (widths[axis])
            printf("%s%*s", texts[axis], widths[axis] + GAP - (int)g_utf8_strlen(texts[axis], -1), "");
    puts(texts[AXIS_TARGET]);
}

static void print_row(const Unit *unit, guint row, gpointer widths)
{
    Cell cell = unit_cell(unit, row, TARGET_HOST);
    g_autofree char *targets = arch_list_names(unit->targets);
    cell.key[AXIS_TARGET] = targets;
    print_line(cell.key, widths);
}

static char *count_text(const Selection *selection)
{
    guint units = selection->units->len;
    return g_strdup_printf("%u cell%s in %u unit%s", selection->cells, selection->cells == 1 ? "" : "s",
                           units, units == 1 ? "" : "s");
}

/* A line that a shell can run; NULL for an entry that cannot be rebuilt. */
static char *shell_line(const Unit *unit, const Source *source, const TargetSet *targets)
{
    if (source->problem)
        return NULL;
    g_autoptr(GPtrArray) words = command_compile(unit, source, targets, "/dev/null");
    g_autofree char *enter = text_command((char *[]){"cd", (char *)source->folder, NULL});
    g_autofree char *compile = text_command(words_strv(words));
    return g_strjoin(" && ", enter, compile, NULL);
}

/* The commands for one cell: more than one where sources are linked. */
static GPtrArray *cell_commands(const Unit *unit, guint row, Target target)
{
    GPtrArray *lines = words_new();
    g_autoptr(TargetSet) one = target_set_new();
    target_set_add(one, target);
    for (guint i = row; i < (unit->kind == UNIT_ENTRIES ? row + 1 : unit->sources->len); i++) {
        char *line = shell_line(unit, unit->sources->pdata[i], one);
        if (line)
            g_ptr_array_add(lines, line);
    }
    return lines;
}

static void print_commands(const Unit *unit, guint row, gpointer unused G_GNUC_UNUSED)
{
    for (guint i = 0; i < unit->targets->len; i++) {
        g_autoptr(GPtrArray) lines = cell_commands(unit, row, target_set_at(unit->targets, i));
        for (guint j = 0; j < lines->len; j++)
            puts(lines->pdata[j]);
    }
}

static void print_table(const Listing *listing)
{
    g_autofree char *count = count_text(listing->selection);
    if (listing->commands) {
        visit_rows(listing->selection, print_commands, NULL);
        printf("# %s\n", count);
        return;
    }
    int widths[AXIS_TARGET] = {0};
    const char *names[AXIS_COUNT] = {[AXIS_TARGET] = "targets"};
    for (Axis axis = 0; axis < AXIS_TARGET; axis++)
        names[axis] = axis_name(axis);
    visit_rows(listing->selection, measure_row, widths);
    print_line(names, widths);
    visit_rows(listing->selection, print_row, widths);
    puts(count);
}

typedef struct {
    gboolean commands;
    const char *separator;
} JsonCells;

static void print_json_cells(const Unit *unit, guint row, gpointer data)
{
    JsonCells *cells = data;
    const Source *source = unit->sources->pdata[row];
    for (guint i = 0; i < unit->targets->len; i++) {
        Cell cell = unit_cell(unit, row, target_set_at(unit->targets, i));
        g_autoptr(json_t) record = json_object();
        for (Axis axis = 0; axis < AXIS_COUNT; axis++)
            json_object_set_new(record, axis_name(axis), json_text(cell.key[axis]));
        if (cell.unmet_need)
            json_object_set_new(record, "unmet_need", json_text(cell.unmet_need));
        if (source->problem)
            json_object_set_new(record, "problem", json_text(source->problem));
        if (unit->not_linked)
            json_object_set_new(record, "not_linked", json_true());
        if (cells->commands) {
            g_autoptr(GPtrArray) lines = cell_commands(unit, row, target_set_at(unit->targets, i));
            json_object_set_new(record, "commands", json_words(words_strv(lines)));
        }
        g_autofree char *text = json_dumps(record, JSON_COMPACT);
        printf("%s\n%s", cells->separator, text);
        cells->separator = ",";
    }
}

/* Cell by cell, so that a million of them need no more memory than one. */
static void print_json(const Listing *listing)
{
    const Selection *selection = listing->selection;
    printf("{\"count\":%u,\"units\":%u,\"digest\":\"%s\",\"entries_left_out\":%u,\"cells\":[",
           selection->cells, selection->units->len, selection->digest.hex, selection->entries_left_out);
    visit_rows(selection, print_json_cells, &(JsonCells){listing->commands, ""});
    puts("\n]}");
}

static guint toolchain_count(const GPtrArray *units)
{
    g_autoptr(GHashTable) toolchains = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < units->len; i++)
        g_hash_table_add(toolchains, (gpointer)((const Unit *)units->pdata[i])->toolchain);
    return g_hash_table_size(toolchains);
}

/* Jobs are shards, since only shards of one selection merge into a report that knows when one is missing. */
static void print_github_matrix(const Listing *listing)
{
    const GPtrArray *units = listing->selection->units;
    guint count =
        MIN(listing->jobs ? listing->jobs : toolchain_count(units), MIN(units->len, GITHUB_JOB_LIMIT));
    printf("{\"include\":[");
    for (guint i = 1; i <= count; i++)
        printf("%s{\"shard\":\"%u/%u\",\"index\":%u}", i > 1 ? "," : "", i, count, i);
    puts("]}");
}

typedef struct {
    const char *name;
    void (*print)(const Listing *listing);
} Layout;

static const Layout layouts[] = {
    {"table", print_table}, {"json", print_json}, {"github-matrix", print_github_matrix}};

static const Layout *find_layout(const char *name, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (!name || g_ascii_strcasecmp(name, layouts[i].name) == 0)
            return &layouts[i];
    error_set(error, STATUS_INPUT, "--format: `list` writes table, json or github-matrix, not `%s`", name);
    return NULL;
}

static void say_problem(const Unit *unit, guint row, gpointer said)
{
    const Source *source = unit->sources->pdata[row];
    if (source->problem && g_hash_table_add(said, (gpointer)source->name))
        cli_say("%s cannot be rebuilt: %s", source->name, source->problem);
}

static Status list(char **argv, GError **error)
{
    g_auto(Request) request = {0};
    g_autofree char *format = NULL, *cache = NULL;
    int jobs = 0;
    Listing listing = {.request = &request};
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "table (default), json or github-matrix", "F"},
        {"commands", 0, 0, G_OPTION_ARG_NONE, &listing.commands, "Show each cell's compile command", NULL},
        {"shards", 0, 0, G_OPTION_ARG_INT, &jobs, "Jobs in a github-matrix (default: one a toolchain)", "N"},
        {"cache", 0, 0, G_OPTION_ARG_FILENAME, &cache, "The cache folder", "DIR"},
        {0},
    };
    if (!request_parse(&request, &list_command, argv, (const GOptionEntry *[]){entries, NULL}, error))
        return STATUS_INPUT;
    const Layout *layout = find_layout(format, error);
    if (!layout)
        return STATUS_INPUT;
    listing.jobs = (guint)MAX(jobs, 0);
    g_autoptr(Host) host = host_new(cache);
    g_autoptr(Selection) selection = selection_new(&request, host, error);
    if (!selection)
        return STATUS_INPUT;
    for (guint i = 0; i < selection->notes->len; i++)
        cli_say("%s", (const char *)selection->notes->pdata[i]);
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    visit_rows(selection, say_problem, said);
    listing.selection = selection;
    layout->print(&listing);
    return STATUS_OK;
}

const Command list_command = {
    .name = "list",
    .arguments = "[INPUT...] [-- NVCC_FLAGS...]",
    .summary = "List the cells that `run` would build, and count them",
    .examples = "  archproof list --kernel '*' --arch sm_90\n"
                "  archproof list -p build/compile_commands.json --toolkit 12.9 --commands\n"
                "  archproof list ci.yaml --format github-matrix --shards 8\n",
    .run = list,
};
