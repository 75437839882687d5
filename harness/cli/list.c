/* `archproof list`: the cells that `run` would take. */
#include "base/text.h"
#include "build/bundle.h"
#include "build/command.h"
#include "cli/options.h"
#include "document/escape.h"
#include "document/terminal.h"
#include "matrix/unit.h"
#include "pipeline/estimating.h"
#include "report/report.h"
#include "report/wording.h"
#include "results/groups.h"
#include <math.h>
#include <stdio.h>

/* The cells of one kernel or source under one toolchain. */
typedef struct {
    const Unit *unit;  /* NULL for a bundle's */
    guint index;       /* among the unit's rows */
    const Cell *model; /* a bundle's: one of its cells */
    TargetSet *targets;
} ListingRow;

typedef struct {
    GArray *rows;
    guint units, toolchains, entries_left_out;
    const char *digest; /* may be NULL */
    gboolean commands;
    guint shards; /* of a GitHub matrix; 0 is one for each toolchain */
    EstimateOptions costing;
    gboolean estimated;
    Estimate estimate;
} Listing;

static const struct {
    const char *name, *words;
} bases[] = {
    [BASIS_CACHE] = {"cache", ""},
    [BASIS_HISTORY] = {"history", "by the cache's history"},
    [BASIS_SAMPLE] = {"sample", "by a sample"},
    [BASIS_GUESS] = {"guess", "by a guess from the files, which --sample measures"},
};

#define GITHUB_JOB_LIMIT 256
#define GAP 2

#define row_at(listing, i) (&g_array_index((listing)->rows, ListingRow, i))

static void row_clear(gpointer data)
{
    g_array_unref(((ListingRow *)data)->targets);
}

static void listing_init(Listing *listing)
{
    *listing = (Listing){.rows = g_array_new(FALSE, FALSE, sizeof(ListingRow))};
    g_array_set_clear_func(listing->rows, row_clear);
}

static void listing_clear(Listing *listing)
{
    g_array_unref(listing->rows);
}

static Cell row_cell(const ListingRow *row, guint i)
{
    Target target = target_set_at(row->targets, i);
    if (row->unit)
        return unit_cell(row->unit, row->index, target);
    Cell cell = cell_key_on(row->model, AXES_UNIT);
    cell.key[AXIS_TARGET] = target_name(target);
    return cell;
}

static guint count_cells(const Listing *listing)
{
    guint count = 0;
    for (guint i = 0; i < listing->rows->len; i++)
        count += row_at(listing, i)->targets->len;
    return count;
}

/* Lines for a shell: one for each source that is linked, and none for a project or for an entry that cannot
 * be rebuilt. */
static GPtrArray *cell_commands(const ListingRow *row, guint target)
{
    const Unit *unit = row->unit;
    GPtrArray *lines = words_new();
    for (guint i = row->index; i < (unit->kind == UNIT_ENTRIES ? row->index + 1 : unit->sources->len); i++) {
        const Source *source = unit->sources->pdata[i];
        if (source->problem || unit->project)
            continue;
        g_autoptr(GPtrArray) words =
            source->written
                ? command_written(unit, source, "/dev/null")
                : command_compile_one(unit, source, target_set_at(row->targets, target), "/dev/null");
        g_autofree char *enter = text_command((char *[]){"cd", (char *)source->folder, NULL});
        g_autofree char *compile = text_command(words_strv(words));
        words_printf(lines, "%s && %s", enter, compile);
    }
    return lines;
}

static void print_commands(const ListingRow *row)
{
    for (guint i = 0; i < row->targets->len; i++) {
        g_autoptr(GPtrArray) lines = cell_commands(row, i);
        for (guint j = 0; j < lines->len; j++)
            puts(lines->pdata[j]);
    }
}

/* A column with nothing in it has no width, and is left out. */
static void print_line(const char *const *texts, const char *targets, const int *widths)
{
    FOR_EACH_AXIS (axis, AXES_UNIT) {
        g_autofree char *safe = escape_text(ESCAPE_TERMINAL, texts[axis]);
        if (widths[axis])
            printf("%s%*s", safe, widths[axis] + GAP - terminal_width_of(safe), "");
    }
    puts(targets);
}

/* Not a Table, which would hold a copy of up to a million rows. */
static void print_rows(const Listing *listing)
{
    const char *names[AXIS_COUNT];
    int widths[AXIS_COUNT] = {0};
    FOR_EACH_AXIS (axis, AXES_UNIT)
        names[axis] = axis_name(axis);
    for (guint i = 0; i < listing->rows->len; i++) {
        Cell cell = row_cell(row_at(listing, i), 0);
        FOR_EACH_AXIS (axis, AXES_UNIT) {
            int width =
                *cell.key[axis] ? MAX(terminal_width_of(cell.key[axis]), terminal_width_of(names[axis])) : 0;
            widths[axis] = MAX(widths[axis], width);
        }
    }
    if (listing->rows->len)
        print_line(names, "targets", widths);
    for (guint i = 0; i < listing->rows->len; i++) {
        Cell cell = row_cell(row_at(listing, i), 0);
        g_autofree char *targets = arch_list_names(row_at(listing, i)->targets);
        print_line(cell.key, targets, widths);
    }
}

static void listing_print_table(const Listing *listing)
{
    for (guint i = 0; listing->commands && i < listing->rows->len; i++)
        print_commands(row_at(listing, i));
    if (!listing->commands)
        print_rows(listing);
    guint cells = count_cells(listing), left_out = listing->entries_left_out;
    g_autofree char *cell_count = wording_count(cells, "cell"),
                    *unit_count = wording_count(listing->units, "unit");
    printf("%s%s in %s", listing->commands ? "# " : "", cell_count, unit_count);
    if (left_out)
        printf("; %u other entr%s left out", left_out, left_out == 1 ? "y" : "ies");
    putchar('\n');
}

static json_t *cell_record(const ListingRow *row, guint target, gboolean commands)
{
    Cell cell = row_cell(row, target);
    json_t *record = cell_key_to_json(&cell);
    if (!row->unit)
        return record;
    const Source *source = row->unit->sources->pdata[row->index];
    if (cell.unmet_need)
        json_object_set_new(record, "unmet_need", json_text(cell.unmet_need));
    if (source->problem)
        json_object_set_new(record, "problem", json_text(source->problem));
    if (row->unit->not_linked)
        json_object_set_new(record, "not_linked", json_true());
    if (commands) {
        g_autoptr(GPtrArray) lines = cell_commands(row, target);
        json_object_set_new(record, "commands", json_words(words_strv(lines)));
    }
    return record;
}

/* Cell by cell, so that a million of them need no more memory than one. */
static void listing_print_json(const Listing *listing)
{
    g_autoptr(json_t) digest = json_text(listing->digest);
    g_autofree char *quoted = json_dumps(digest, JSON_ENCODE_ANY);
    printf("{\"count\":%u,\"units\":%u,\"digest\":%s,\"entries_left_out\":%u,", count_cells(listing),
           listing->units, quoted, listing->entries_left_out);
    const Estimate *estimate = &listing->estimate;
    if (listing->estimated)
        printf("\"estimate\":{\"cpu_seconds\":%.0f,\"wall_seconds\":%.0f,\"jobs\":%u,\"basis\":\"%s\",\"at_"
               "least\":%s,"
               "\"cached_units\":%u,\"unknown_units\":%u},",
               ceil(estimate->cpu_seconds), ceil(estimate->wall_seconds), listing->costing.jobs,
               bases[estimate->basis].name, estimate->at_least ? "true" : "false", estimate->cached,
               estimate->unknown);
    fputs("\"cells\":[", stdout);
    for (guint i = 0; i < listing->rows->len; i++) {
        for (guint j = 0; j < row_at(listing, i)->targets->len; j++) {
            g_autoptr(json_t) record = cell_record(row_at(listing, i), j, listing->commands);
            g_autofree char *text = json_dumps(record, JSON_COMPACT);
            printf("%s\n%s", i || j ? "," : "", text);
        }
    }
    puts("\n]}");
}

/* Jobs are shards, since only shards merge into a report that knows when one is missing. */
static void listing_print_github_matrix(const Listing *listing)
{
    guint most = MIN(listing->units, GITHUB_JOB_LIMIT);
    guint count = MIN(listing->shards ? listing->shards : listing->toolchains, most);
    printf("{\"include\":[");
    for (guint i = 1; i <= count; i++)
        printf("%s{\"shard\":\"%u/%u\",\"index\":%u}", i > 1 ? "," : "", i, count, i);
    puts("]}");
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

typedef void (*Print)(const Listing *listing);

static Print find_format(const char *name, GError **error)
{
    static const struct {
        const char *name;
        Print print;
    } formats[] = {{"table", listing_print_table},
                   {"json", listing_print_json},
                   {"github-matrix", listing_print_github_matrix}};
    if (TEXT_CHOOSE("format", name, formats, NULL) < 0 &&
        report_check_options(&(ReportOptions){.format = name}, NULL)) {
        cli_say("%s is a format for results, so this is a table", name);
        return listing_print_table;
    }
    int index = TEXT_CHOOSE("format", name, formats, error);
    return index < 0 ? NULL : formats[index].print;
}

static void say(const char *text)
{
    cli_say("%s", text);
}

static char *duration(double seconds)
{
    return seconds < 100    ? g_strdup_printf("%.0f s", ceil(seconds))
           : seconds < 6000 ? g_strdup_printf("%.0f min", seconds / 60)
                            : g_strdup_printf("%.1f h", seconds / 3600);
}

/* On standard error, since scripts read the listing's last line. */
static void say_estimate(const Listing *listing)
{
    const Estimate *estimate = &listing->estimate;
    g_autofree char *cpu = duration(estimate->cpu_seconds), *wall = duration(estimate->wall_seconds);
    g_autofree char *cached = wording_count(estimate->cached, "unit");
    g_autoptr(GPtrArray) parts = words_new();
    if (estimate->cpu_seconds > 0)
        words_printf(parts, "to build: %s %s of CPU, %s with -j %u, %s",
                     estimate->at_least ? "at least" : "about", cpu, wall, listing->costing.jobs,
                     estimate->basis == BASIS_GUESS && listing->costing.sample
                         ? "by a guess, since the sample was not built"
                         : bases[estimate->basis].words);
    if (estimate->cached)
        words_printf(parts, "%s already in the cache", cached);
    words_add(parts, estimate->projects ? "a project's rerun costs less than its whole build" : NULL, NULL);
    words_add(parts, estimate->unknown ? "a project's cost is known once it has been built" : NULL, NULL);
    g_autofree char *text = words_join("; ", parts);
    fflush(stdout);
    if (parts->len)
        cli_say("%s", text);
}

static gboolean list_selection(const SelectionOptions *wanted, Host *host, Listing *listing, Print print,
                               GError **error)
{
    g_autoptr(Selection) selection = selection_new(wanted, host, error);
    if (!selection)
        return FALSE;
    for (guint i = 0; i < selection->notes->len; i++)
        cli_say("%s", (const char *)selection->notes->pdata[i]);
    g_autoptr(GHashTable) toolchains = g_hash_table_new(NULL, NULL), troubled = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < selection->units->len; i++) {
        const Unit *unit = selection->units->pdata[i];
        g_hash_table_add(toolchains, (char *)unit->toolchain->id);
        for (guint index = 0; index < unit_rows(unit); index++) {
            ListingRow row = {unit, index, NULL, g_array_ref(unit->targets)};
            g_array_append_val(listing->rows, row);
            const Source *source = unit->sources->pdata[index];
            if (source->problem && g_hash_table_add(troubled, (char *)source->name))
                cli_say("%s cannot be rebuilt: %s", source->name, source->problem);
        }
    }
    listing->units = selection->units->len;
    listing->toolchains = g_hash_table_size(toolchains);
    listing->entries_left_out = selection->entries_left_out;
    listing->digest = selection->digest.hex;
    listing->estimated = print != listing_print_github_matrix && !listing->commands;
    if (listing->estimated &&
        !estimate_selection(selection, host, &listing->costing, &listing->estimate, error))
        return FALSE;
    print(listing);
    if (print == listing_print_table)
        say_estimate(listing);
    return TRUE;
}

/* `rows` maps a key without its target to that row's targets. */
static void add_built(Listing *listing, GHashTable *rows, const Cell *cell)
{
    Target target;
    if (!target_parse(cell->key[AXIS_TARGET], &target))
        return;
    Cell key = *cell;
    key.key[AXIS_TARGET] = NULL;
    ListingRow row = {.model = cell, .targets = g_hash_table_lookup(rows, &key)};
    if (!row.targets) {
        row.targets = target_set_new();
        g_hash_table_insert(rows, cell_copy(&key), row.targets);
        g_array_append_val(listing->rows, row);
    }
    target_set_add(row.targets, target);
}

static gboolean list_bundles(const SelectionOptions *wanted, Host *host, Listing *listing, Print print,
                             GError **error)
{
    if (listing->commands || print == listing_print_github_matrix)
        return error_set(error, STATUS_INPUT,
                         "a bundle is built already, so it has no commands and cannot be split");
    g_autoptr(GPtrArray) bundles = pipeline_load_bundles(host, wanted, error);
    if (!bundles)
        return FALSE;
    g_autoptr(GHashTable) rows = keys_new(NULL);
    for (guint i = 0; i < bundles->len; i++) {
        const Bundle *bundle = bundles->pdata[i];
        for (guint j = 0; j < bundle->built->len; j++)
            add_built(listing, rows, &g_array_index(bundle->built, Built, j).cell);
        listing->digest = bundles->len == 1 ? bundle->run->digest : NULL;
    }
    listing->units = listing->rows->len;
    print(listing);
    return TRUE;
}

static Status list(char **argv, GError **error)
{
    g_auto(SelectionOptions) wanted = {0};
    g_auto(Listing) listing;
    listing_init(&listing);
    g_auto(RunOptions) of_run;
    run_options_init(&of_run);
    for (GOptionEntry *entry = of_run.entries; entry->long_name; entry++)
        entry->flags |= G_OPTION_FLAG_HIDDEN;
    g_autofree char *format = NULL, *shards = NULL;
    gboolean sample = FALSE, no_sample = FALSE;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "table (default), json or github-matrix", "F"},
        {"commands", 0, 0, G_OPTION_ARG_NONE, &listing.commands, "Show each cell's compile command", NULL},
        {"shards", 0, 0, G_OPTION_ARG_FILENAME, &shards,
         "Jobs in a github-matrix (default: one for each toolchain)", "N"},
        {"sample", 0, 0, G_OPTION_ARG_NONE, &sample, "Estimate the cost by building one arch of a few files",
         NULL},
        {"no-sample", 0, 0, G_OPTION_ARG_NONE, &no_sample, "Build nothing to estimate the cost (default)",
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    if (!selection_options_parse(&wanted, &list_command, argv,
                                 (const GOptionEntry *[]){entries, of_run.entries, NULL}, error))
        return STATUS_INPUT;
    Print print = find_format(format, error);
    if (!print)
        return STATUS_INPUT;
    guint64 count = 0;
    gboolean jobs = print == listing_print_github_matrix;
    if ((shards && (!jobs || !g_ascii_string_to_unsigned(shards, 10, 1, G_MAXINT, &count, NULL))) ||
        (jobs && wanted.shard_count)) {
        error_set(error, STATUS_INPUT,
                  "--format github-matrix takes --shards N, with N from 1; the others take --shard I/N");
        return STATUS_INPUT;
    }
    listing.shards = (guint)count;
    listing.costing = (EstimateOptions){sample && !no_sample, .isolate = of_run.isolate, .notice = say};
    if (!run_options_jobs(&of_run, &listing.costing.jobs, error) ||
        !run_options_cache_limit(of_run.cache_size, &listing.costing.cache_limit, error))
        return STATUS_INPUT;
    wanted.portable = jobs || of_run.bundle;

    g_autoptr(Host) host = host_new(of_run.cache);
    gboolean listed = (pipeline_takes_bundles(&wanted) ? list_bundles : list_selection)(
        &wanted, host, &listing, print, error);
    return listed ? STATUS_OK : STATUS_INPUT;
}

const Command list_command = {
    .name = "list",
    .arguments = "[INPUT...] [-- NVCC_FLAGS...]",
    .summary = "List the cells that `run` would take, and estimate their cost",
    .examples = "  archproof list --kernel '*' --arch sm_90\n"
                "  archproof list -p build/compile_commands.json --toolkit 12.9 --commands\n"
                "  archproof list ci.yaml --format github-matrix --shards 8\n",
    .run = list,
};
