/* `archproof run` and `archproof build`: the main job, with and without the GPUs. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "causes/failures.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "compare/against.h"
#include "pipeline/pipeline.h"
#include "results/untried.h"

/* The progress line on standard error: live on a terminal, and a line now and then in a log. */
typedef struct {
    ProgressLines lines;
    gboolean live, on_screen;
} ProgressLine;

enum { BAR_WIDTH = 20 };

/* These two fit PipelineOptions; `data` is a ProgressLine. */
static void progress_show(const Progress *progress, gpointer data)
{
    ProgressLine *line = data;
    g_autofree char *text = progress_next_line(&line->lines, progress, g_get_monotonic_time(), line->live);
    if (text && !line->live)
        cli_say("%s", text);
    if (!text || !line->live)
        return;
    g_autofree char *bar =
        g_strdup_printf("[%-*.*s] ", BAR_WIDTH, (int)(progress->share * BAR_WIDTH), "####################");
    gboolean fits = cli_width() == 0 || strlen(bar) + strlen(text) <= (gsize)cli_width();
    /* Wrapping is off while it is written, so that one carriage return takes it back on any width. */
    fprintf(stderr, "\r\033[?7l%s%s\033[K\033[?7h", fits ? bar : "", text);
    line->on_screen = TRUE;
}

static void progress_erase(ProgressLine *line)
{
    if (line->on_screen)
        fputs("\r\033[K", stderr);
    line->on_screen = FALSE;
}

static void progress_notice(const char *text, gpointer data)
{
    progress_erase(data);
    cli_say("%s", text);
}

static char *command_line(char **argv)
{
    g_autofree char *arguments = text_command_without_home(argv);
    return g_strconcat("archproof ", arguments, NULL);
}

static gboolean has_unexpected(const Results *results)
{
    for (guint i = 0; i < results->cells->len; i++)
        if (verdict_is_unexpected(((const Cell *)results->cells->pdata[i])->verdict))
            return TRUE;
    return FALSE;
}

static Status run_pipeline(const Command *command, char **argv, GError **error)
{
    g_auto(SelectionOptions) wanted = {0};
    g_auto(RunOptions) options;
    run_options_init(&options);
    g_autofree char *format = NULL, *line = command_line(argv);
    gboolean verbose = FALSE;
    const GOptionEntry entries[] = {
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose, "Add a project's grids and logs, and all warnings",
         NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format,
         "table (default), tap, junit, markdown, html, csv or json", "F"},
        G_OPTION_ENTRY_NULL,
    };
    ProgressLine progress = {.live = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0};
    PipelineOptions pipeline_options = {.execute = command == &run_command,
                                        .command = line,
                                        .notice = progress_notice,
                                        .progress = progress_show,
                                        .data = &progress};
    if (!selection_options_parse(&wanted, command, argv,
                                 (const GOptionEntry *[]){entries, options.entries, NULL}, error))
        return STATUS_INPUT;
    ReportOptions report = {.format = format,
                            .verbose = verbose,
                            .colour = cli_colour(),
                            .width = cli_width(),
                            .notes_said = !pipeline_takes_bundles(&wanted)};
    if (!report_check_options(&report, error) || !run_options_apply(&options, &pipeline_options, error))
        return STATUS_INPUT;
    wanted.portable |= options.bundle != NULL;

    g_autoptr(Host) host = host_new(options.cache);
    g_autoptr(Pipeline) pipeline = pipeline_new(host, &pipeline_options);
    const Results *results = pipeline_run(pipeline, &wanted, error);
    progress_erase(&progress);
    progress_lines_clear(&progress.lines);
    const char *path = pipeline_results_path(pipeline);
    if (!results) {
        if (path)
            cli_say("the finished cells are kept; add `-o %s --resume` to continue", path);
        return STATUS_ENVIRONMENT;
    }
    g_autofree char *headline = NULL;
    Status status = against_report(results, &report, stdout, &headline, error);
    fflush(stdout);
    cli_say("the results are in %s", path);
    g_autofree char *untried = untried_describe(results->untried);
    if (untried)
        cli_say("%s; add `-o %s --resume` to try them", untried, path);
    if (has_unexpected(results)) {
        g_autofree char *explain = text_command((char *[]){"archproof", "explain", (char *)path, NULL});
        cli_say("`%s` gives causes and fixes", explain);
        if (!pipeline_options.diagnose && !pipeline_takes_bundles(&wanted) &&
            failures_await_trials(results->cells))
            cli_say("with --diagnose, it also tries other toolchains and flags on what does not build");
    }
    if (headline)
        cli_say("against %s: %s", options.against, headline);
    return status;
}

static Status run(char **argv, GError **error)
{
    return run_pipeline(&run_command, argv, error);
}

static Status build(char **argv, GError **error)
{
    return run_pipeline(&build_command, argv, error);
}

const Command run_command = {
    .name = "run",
    .arguments = "[INPUT...] [-- NVCC_FLAGS...]",
    .summary = "Build, run on every visible GPU model, check, time and record",
    .examples = "  archproof run\n"
                "  archproof run scan.cu --arch every --toolkit 12.9 --toolkit 13.0\n"
                "  archproof run ci.yaml --shard 1/4 -o shard-1.jsonl --format tap\n"
                "  archproof run . --toolkit all --fail-fast --budget 10m\n"
                "  archproof run . --as T4,4090 --against main --time\n"
                "  archproof run bundle/ --require-gpu\n",
    .run = run,
};

const Command build_command = {
    .name = "build",
    .arguments = "[INPUT...] [-- NVCC_FLAGS...]",
    .summary = "Build and record without running; needs no GPU",
    .examples = "  archproof build src/*.cu --arch '7.5;8.0;9.0+PTX' -- -Iinclude -O3\n"
                "  archproof build -p build/compile_commands.json --toolkit all\n"
                "  archproof build --kernel '*' --arch every --bundle bundle/\n",
    .run = build,
};
