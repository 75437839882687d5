/* archproof report: any format from stored results. */
#include "report/report.h"

#include <errno.h>

#include "causes/cause.h"
#include "cli/cli.h"
#include "compare/against.h"
#include "report/marked_block.h"
#include "results/shipped.h"
#include "results/untried.h"

static Status update_file(const Results *results, const ReportOptions *options, const char *path,
                          const char *block, gboolean check, GError **error)
{
    if (!results_are_whole(results)) {
        cli_say("%s is left as it is, since the results are incomplete", path);
        return STATUS_ENVIRONMENT;
    }
    if (shipped_any_forced(results->cells))
        return error_set(error, STATUS_INPUT,
                         "%s is left as it is, since --force-arch built what the project does not ship",
                         path);
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        return error_set(error, STATUS_ENVIRONMENT, "cannot make the table: %s", g_strerror(errno));
    gboolean written = report_write(results, options, memory, error), stale = FALSE;
    fclose(memory);
    if (!written || !marked_block_update(path, block, text, !check, &stale, error))
        return STATUS_INPUT;
    if (stale && check) {
        cli_say("the table in %s is stale; run this command without --check to rewrite it", path);
        return STATUS_UNEXPECTED;
    }
    cli_say("the table in %s %s", path, stale ? "was rewritten" : "is up to date");
    return STATUS_OK;
}

static Status run(char **argv, GError **error)
{
    g_autofree char *format = NULL, *by = NULL, *rows = NULL, *cols = NULL, *update = NULL, *block = NULL;
    gboolean check = FALSE, verbose = FALSE;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
         "table (default), tap, junit, markdown, html, csv, json or github", "F"},
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by,
         "The table for a project's users: GPUs against CUDA versions", "gpu"},
        {"rows", 0, 0, G_OPTION_ARG_FILENAME, &rows,
         "kernel (default), toolkit, cub, host_cxx, std, flags, config, target, gpu, as, product or driver",
         "AXIS"},
        {"cols", 0, 0, G_OPTION_ARG_FILENAME, &cols, "Another axis; target by default", "AXIS"},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose, "Add a project's grids and logs, and all warnings",
         NULL},
        {"update", 0, 0, G_OPTION_ARG_FILENAME, &update, "Rewrite the marked block of a Markdown file",
         "FILE"},
        {"block", 0, 0, G_OPTION_ARG_FILENAME, &block, "With --update, the block that has this name", "NAME"},
        {"check", 0, 0, G_OPTION_ARG_NONE, &check, "With --update, write nothing and fail if stale", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) paths = NULL;
    if (!cli_parse(&report_command, argv, (const GOptionEntry *[]){entries, NULL}, &paths, NULL, error))
        return STATUS_INPUT;
    if (!paths[0])
        return error_set(error, STATUS_INPUT, "name a results file; see `archproof report --help`");
    if ((check || block) && !update)
        return error_set(error, STATUS_INPUT, "--check and --block need --update FILE");
    if (update && format && g_ascii_strcasecmp(format, "markdown") != 0)
        return error_set(error, STATUS_INPUT, "--update writes Markdown; leave out --format %s", format);

    ReportOptions options = {.format = update ? "markdown" : format,
                             .by = by,
                             .rows = rows,
                             .cols = cols,
                             .verbose = verbose,
                             .colour = cli_colour(),
                             .width = cli_width()};
    g_autoptr(Results) results = report_check_options(&options, error) ? causes_load(paths, error) : NULL;
    if (!results)
        return STATUS_INPUT;
    for (guint i = 0; i < results->missing->len; i++)
        cli_say("the results are incomplete: %s is missing", (char *)results->missing->pdata[i]);
    g_autofree char *untried = untried_describe(results->untried);
    if (untried)
        cli_say("the run is partial: %s", untried);
    if (update)
        return update_file(results, &options, update, block, check, error);
    return against_report(results, &options, stdout, NULL, error);
}

const Command report_command = {
    .name = "report",
    .arguments = "RESULTS...",
    .summary = "Write stored results in any format; several files merge",
    .examples = "  archproof report shard-*.jsonl --format junit > junit.xml\n"
                "  archproof report run.jsonl --format html > report.html\n"
                "  archproof report run.jsonl --by gpu --update README.md\n",
    .run = run,
};
