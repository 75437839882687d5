/* `archproof list`: the cells that `run` would take. */
#include "base/text.h"
#include "build/bundle.h"
#include "cli/listing.h"
#include "cli/request.h"
#include "cli/run_options.h"
#include "report/report.h"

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

static gboolean list_selection(const Request *request, Host *host, Listing *listing, Print print,
                               GError **error)
{
    g_autoptr(Selection) selection = selection_new(request, host, error);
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
    print(listing);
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

static gboolean list_bundles(const Request *request, Host *host, Listing *listing, Print print,
                             GError **error)
{
    if (listing->commands || print == listing_print_github_matrix)
        return error_set(error, STATUS_INPUT,
                         "a bundle is built already, so it has no commands and cannot be split");
    g_autoptr(GPtrArray) bundles = pipeline_load_bundles(host, request, error);
    if (!bundles)
        return FALSE;
    g_autoptr(GHashTable) rows = g_hash_table_new_full(cell_key_hash, cell_key_equal, g_free, NULL);
    for (guint i = 0; i < bundles->len; i++) {
        const Bundle *bundle = bundles->pdata[i];
        for (guint j = 0; j < bundle->built->len; j++)
            add_built(listing, rows, &g_array_index(bundle->built, Built, j).cell);
        listing->digest = bundles->len == 1 ? json_get_text(bundle->run, "digest") : NULL;
    }
    listing->units = listing->rows->len;
    print(listing);
    return TRUE;
}

static Status list(char **argv, GError **error)
{
    g_auto(Request) request = {0};
    g_auto(Listing) listing;
    listing_init(&listing);
    g_auto(RunOptions) of_run;
    run_options_init(&of_run);
    for (GOptionEntry *entry = of_run.entries; entry->long_name; entry++)
        entry->flags |= G_OPTION_FLAG_HIDDEN;
    g_autofree char *format = NULL, *shards = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "table (default), json or github-matrix", "F"},
        {"commands", 0, 0, G_OPTION_ARG_NONE, &listing.commands, "Show each cell's compile command", NULL},
        {"shards", 0, 0, G_OPTION_ARG_FILENAME, &shards, "Jobs in a github-matrix (default: one a toolchain)",
         "N"},
        G_OPTION_ENTRY_NULL,
    };
    if (!request_parse(&request, &list_command, argv, (const GOptionEntry *[]){entries, of_run.entries, NULL},
                       error))
        return STATUS_INPUT;
    Print print = find_format(format, error);
    if (!print)
        return STATUS_INPUT;
    guint64 count = 0;
    gboolean jobs = print == listing_print_github_matrix;
    if ((shards && (!jobs || !g_ascii_string_to_unsigned(shards, 10, 1, G_MAXINT, &count, NULL))) ||
        (jobs && request.shard_count)) {
        error_set(error, STATUS_INPUT,
                  "--format github-matrix takes --shards N, with N from 1; the others take --shard I/N");
        return STATUS_INPUT;
    }
    listing.shards = (guint)count;
    request.portable = jobs || of_run.bundle;

    g_autoptr(Host) host = host_new(of_run.cache);
    gboolean listed = (pipeline_takes_bundles(&request) ? list_bundles : list_selection)(
        &request, host, &listing, print, error);
    return listed ? STATUS_OK : STATUS_INPUT;
}

const Command list_command = {
    .name = "list",
    .arguments = "[INPUT...] [-- NVCC_FLAGS...]",
    .summary = "List and count the cells that `run` would take, without building",
    .examples = "  archproof list --kernel '*' --arch sm_90\n"
                "  archproof list -p build/compile_commands.json --toolkit 12.9 --commands\n"
                "  archproof list ci.yaml --format github-matrix --shards 8\n",
    .run = list,
};
