#include "cli/options.h"

#include <math.h>
#include <string.h>

#include "base/exit_statuses.h"
#include "base/pool.h"
#include "cache/cache.h"

enum { JOBS_UNSET = G_MININT, JOBS_LIMIT = 4096, SECONDS_LIMIT = 10000000 };

GOptionEntry run_options_cache_entry(char **folder)
{
    return (GOptionEntry){
        "cache", 0, 0, G_OPTION_ARG_FILENAME, folder, "The cache folder (default: under XDG_CACHE_HOME)",
        "DIR"};
}

void run_options_init(RunOptions *options)
{
    *options = (RunOptions){.jobs = JOBS_UNSET,
                            .timeout = 60,
                            .build_timeout = DEFAULT_LONG_TIMEOUT,
                            .test_timeout = DEFAULT_LONG_TIMEOUT};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "The results file (default: a new one in results/)", "FILE"},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &options->resume, "Continue the run in -o FILE, or start it",
         NULL},
        {"fail-fast", 0, 0, G_OPTION_ARG_NONE, &options->fail_fast, "Stop at the first unexpected verdict",
         NULL},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME, &options->budget,
         "Stop after this long, such as 90s, 10m or 1h30m", "TIME"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &options->baseline, "Expect an earlier run's outcomes",
         "RESULTS"},
        {"against", 0, 0, G_OPTION_ARG_FILENAME, &options->against,
         "Also build this git revision, and fail only on a regression", "REF"},
        {"bundle", 0, 0, G_OPTION_ARG_FILENAME, &options->bundle,
         "Also write what `run DIR` needs on a GPU host", "DIR"},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &options->jobs,
         "Compilers or test runs at once (default: by cores and memory)", "N"},
        {"isolate", 0, 0, G_OPTION_ARG_NONE, &options->isolate,
         "A plain nvcc call and a process for each cell", NULL},
        {"require-gpu", 0, 0, G_OPTION_ARG_NONE, &options->require_gpu, "Fail unless a cell passes on a GPU",
         NULL},
        {"time", 0, 0, G_OPTION_ARG_NONE, &options->time, "Time each kernel of the programs or the tests",
         NULL},
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME, &options->threshold,
         "The slowdown that matters (default: 5%)", "PERCENT"},
        {"no-timing", 0, 0, G_OPTION_ARG_NONE, &options->no_timing, "Check answers only", NULL},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options->timeout,
         "Seconds for one program or kernel to run (default: 60)", "S"},
        {"build-timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options->build_timeout,
         "Seconds for one compiler step, or of silence in a build (default: 3600)", "S"},
        {"test-timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options->test_timeout,
         "Seconds for a project's test command (default: 3600)", "S"},
        {"diagnose", 0, 0, G_OPTION_ARG_NONE, &options->diagnose,
         "Try single changes on each unexpected build failure", NULL},
        run_options_cache_entry(&options->cache),
        {"cache-size", 0, 0, G_OPTION_ARG_FILENAME, &options->cache_size,
         "The cache's size cap (default: 5G)", "SIZE"},
        G_OPTION_ENTRY_NULL,
    };
    options->entries = g_memdup2(entries, sizeof entries);
}

void run_options_clear(RunOptions *options)
{
    g_free(options->output);
    g_free(options->bundle);
    g_free(options->baseline);
    g_free(options->against);
    g_free(options->cache);
    g_free(options->cache_size);
    g_free(options->budget);
    g_free(options->threshold);
    g_free(options->entries);
}

gboolean run_options_cache_limit(const char *text, guint64 *limit, GError **error)
{
    static const char units[] = "KMGT";
    const char *origin = text ? "--cache-size" : "ARCHPROOF_CACHE_SIZE";
    text = text ? text : g_getenv(origin);
    *limit = CACHE_DEFAULT_LIMIT;
    if (!text || !*text)
        return TRUE;
    char *end;
    double size = g_ascii_strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
    if (!g_ascii_isdigit(*text) || !unit || end[1 + strspn(end + 1, "iIbB")] || size > 1e6)
        return error_set(error, STATUS_INPUT, "%s: `%s` is not a size; write one such as 500M or 20G", origin,
                         text);
    *limit = (guint64)(size * (double)((guint64)1 << (10 * (unit - units + 1))));
    return TRUE;
}

gboolean run_options_threshold(const char *text, double *threshold, GError **error)
{
    char *end;
    text = text ?: "5";
    *threshold = g_ascii_strtod(text, &end) / 100;
    return (end != text && isfinite(*threshold) && *threshold >= 0 && (!*end || strcmp(end, "%") == 0)) ||
           error_set(error, STATUS_INPUT, "--threshold takes a percentage, such as 5 or 2.5%%, not `%s`",
                     text);
}

static gboolean is_duration(double seconds)
{
    return seconds > 0 && seconds <= SECONDS_LIMIT;
}

/* Numbers with units, as in 1h30m or "10 min". A lone number is seconds, as for the timeouts. */
static gboolean parse_budget(const char *text, double *seconds, GError **error)
{
    g_autoptr(GRegex) part =
        g_regex_new("\\G *(\\d+\\.?\\d*|\\.\\d+) "
                    "*(?:(ms)|(s|secs?|seconds?)|(m|mins?|minutes?)|(h|hrs?|hours?)|(d|days?))(?![a-z]) *",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    static const double units[] = {1e-3, 1, 60, 3600, 86400};
    g_autofree char *spelled = g_strconcat(text, text[strspn(text, " 0123456789.")] ? "" : "s", NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    *seconds = 0;
    for (g_regex_match(part, spelled, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        /* The last group that matched is the unit. */
        *seconds += g_ascii_strtod(spelled + end, NULL) * units[g_match_info_get_match_count(match) - 3];
        g_match_info_fetch_pos(match, 0, NULL, &end);
    }
    if (spelled[end])
        return error_set(error, STATUS_INPUT,
                         "--budget: `%s` is not a time; write one such as 90s, 10m or 1h30m", text);
    return is_duration(*seconds) ||
           error_set(error, STATUS_INPUT, "--budget takes a time over 0 and up to %d s, not `%s`",
                     SECONDS_LIMIT, text);
}

gboolean run_options_jobs(const RunOptions *options, guint *jobs, GError **error)
{
    if (options->jobs != JOBS_UNSET && (options->jobs < 1 || options->jobs > JOBS_LIMIT))
        return error_set(error, STATUS_INPUT, "-j takes a number from 1 to %d", JOBS_LIMIT);
    *jobs = options->jobs == JOBS_UNSET ? machine_jobs() : (guint)options->jobs;
    return TRUE;
}

gboolean run_options_apply(const RunOptions *options, PipelineOptions *pipeline, GError **error)
{
    if (!run_options_jobs(options, &pipeline->jobs, error))
        return FALSE;
    if (!is_duration(options->timeout) || !is_duration(options->build_timeout) ||
        !is_duration(options->test_timeout))
        return error_set(error, STATUS_INPUT,
                         "--timeout, --build-timeout and --test-timeout take seconds, over 0 and up to %d",
                         SECONDS_LIMIT);
    if (options->against && !*options->against)
        return error_set(error, STATUS_INPUT, "--against needs a git revision, such as main or HEAD");
    if (options->resume && !options->output)
        return error_set(error, STATUS_INPUT, "--resume needs -o FILE, the run to continue");
    if (options->require_gpu && !pipeline->execute)
        return error_set(error, STATUS_INPUT, "`build` runs nothing, so --require-gpu belongs to `run`");
    if (options->time && !pipeline->execute)
        return error_set(error, STATUS_INPUT, "`build` runs nothing, so --time belongs to `run`");
    if (options->time && options->no_timing)
        return error_set(error, STATUS_INPUT, "give either --time or --no-timing");
    if ((options->budget && !parse_budget(options->budget, &pipeline->budget, error)) ||
        !run_options_threshold(options->threshold, &pipeline->threshold, error))
        return FALSE;
    pipeline->time = options->time;
    pipeline->fail_fast = options->fail_fast;
    pipeline->output = options->output;
    pipeline->bundle = options->bundle;
    pipeline->baseline = options->baseline;
    pipeline->against = options->against;
    pipeline->resume = options->resume;
    pipeline->isolate = options->isolate;
    pipeline->require_gpu = options->require_gpu;
    pipeline->timing = !options->no_timing;
    pipeline->timeout = options->timeout;
    pipeline->build_timeout = options->build_timeout;
    pipeline->test_timeout = options->test_timeout;
    pipeline->diagnose = options->diagnose;
    return run_options_cache_limit(options->cache_size, &pipeline->cache_limit, error);
}

static gboolean parse_shard(SelectionOptions *wanted, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    guint64 index, count;
    if (g_strv_length(parts) != 2 || !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXINT, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &index, NULL))
        return error_set(error, STATUS_INPUT,
                         "--shard: cannot read `%s`; write I/N with I from 1 to N, as in 2/4", text);
    wanted->shard = (guint)index;
    wanted->shard_count = (guint)count;
    return TRUE;
}

static gboolean parse_skips(SelectionOptions *wanted, char *const *texts, GError **error)
{
    for (; texts && *texts; texts++)
        if (!exit_statuses_add(&wanted->skip_statuses, *texts, "--skip-status", error))
            return FALSE;
    return TRUE;
}

gboolean selection_options_parse(SelectionOptions *wanted, const Command *command, char **argv,
                                 const GOptionEntry *const *tables, GError **error)
{
    g_autofree char *shard = NULL;
    g_auto(GStrv) skips = NULL;
    const GOptionArg one = G_OPTION_ARG_FILENAME, many = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"arch", 0, 0, many, &wanted->archs,
         "Targets (default: a project's own, or all-major and the visible GPUs)", "LIST"},
        {"toolkit", 0, 0, many, &wanted->toolkits, "A toolkit's version or prefix, or all", "TOOLKIT"},
        {"cub", 0, 0, many, &wanted->cubs, "bundled, a CCCL or CUB version, or an include folder", "CUB"},
        {"host-cxx", 0, 0, many, &wanted->host_cxxs, "A host compiler's name or path", "CXX"},
        {"std", 0, 0, many, &wanted->stds, "A C++ standard, such as 17", "N"},
        {"kernel", 0, 0, many, &wanted->kernels, "Select by corpus name, source path or file name", "GLOB"},
        {"compile-commands", 'p', 0, many, &wanted->databases, "Rebuild a compile_commands.json", "FILE"},
        {"drop-flag", 0, 0, many, &wanted->drop_flags, "Remove flags from a database's entries", "GLOB"},
        {"as", 0, 0, many, &wanted->as, "Also run as these GPUs: T4, 7.5, all; `doctor` lists them", "LIST"},
        {"driver", 0, 0, many, &wanted->drivers, "Run on this driver: system, a version or a folder",
         "DRIVER"},
        {"build", 0, 0, one, &wanted->build, "The shell command that builds the project", "CMD"},
        {"test", 0, 0, one, &wanted->test, "The shell command that tests it", "CMD"},
        {"bench", 0, 0, one, &wanted->bench, "The shell command whose kernels are timed", "CMD"},
        {"config", 0, 0, many, &wanted->configs, "Select a configuration of its archproof.yaml", "NAME"},
        {"preset", 0, 0, many, &wanted->presets, "Build it with this CMake preset, as a configuration",
         "NAME"},
        {"define", 'D', 0, many, &wanted->defines, "Set a variable of the default CMake build", "NAME=VALUE"},
        {"force-arch", 0, 0, G_OPTION_ARG_NONE, &wanted->force_arch,
         "Build --arch in place of the project's own list", NULL},
        {"ships", 0, 0, many, &wanted->ships, "The files that it ships, among those that it builds", "GLOB"},
        {"skip-status", 0, 0, many, &skips, "A program or test command that exits with this is skipped", "N"},
        {"copy", 0, 0, many, &wanted->copies, "Also copy these files of it, though git ignores them", "GLOB"},
        {"link", 0, 0, G_OPTION_ARG_NONE, &wanted->link, "Link the .cu, .cpp and .c files into one program",
         NULL},
        {"fallback", 0, 0, one, &wanted->fallback, "What `native` means without a GPU", "LIST"},
        {"root", 0, 0, one, &wanted->root, "Name sources from this folder (default: the working one)", "DIR"},
        {"shard", 0, 0, one, &shard, "Take part I of N, from 1", "I/N"},
        {0},
    };
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, (gpointer)entries);
    do
        g_ptr_array_add(all, (gpointer)*tables);
    while (*tables++);
    return cli_parse(command, argv, (const GOptionEntry *const *)all->pdata, &wanted->inputs, &wanted->flags,
                     error) &&
           (!shard || parse_shard(wanted, shard, error)) && parse_skips(wanted, skips, error);
}

void selection_options_clear(SelectionOptions *wanted)
{
    GStrv lists[] = {wanted->inputs,   wanted->databases, wanted->drop_flags, wanted->archs,
                     wanted->toolkits, wanted->cubs,      wanted->host_cxxs,  wanted->stds,
                     wanted->kernels,  wanted->flags,     wanted->as,         wanted->drivers,
                     wanted->copies,   wanted->ships,     wanted->configs,    wanted->presets,
                     wanted->defines};
    for (guint i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_free(wanted->fallback);
    g_free(wanted->root);
    g_free(wanted->build);
    g_free(wanted->test);
    g_free(wanted->bench);
}
