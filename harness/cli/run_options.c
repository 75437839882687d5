#include "cli/run_options.h"

#include <string.h>

#include "base/machine.h"
#include "build/cache.h"

enum { JOBS_UNSET = G_MININT, JOBS_LIMIT = 4096, SECONDS_LIMIT = 10000000 };

GOptionEntry run_options_cache_entry(char **folder)
{
    return (GOptionEntry){
        "cache", 0, 0, G_OPTION_ARG_FILENAME, folder, "The cache folder (default: under XDG_CACHE_HOME)",
        "DIR"};
}

void run_options_init(RunOptions *options)
{
    *options = (RunOptions){.jobs = JOBS_UNSET, .timeout = 60, .build_timeout = 3600};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "The results file (default: a new one in results/)", "FILE"},
        {"resume", 0, 0, G_OPTION_ARG_NONE, &options->resume, "Continue the run in -o FILE, or start it",
         NULL},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &options->baseline, "Expect an earlier run's outcomes",
         "RESULTS"},
        {"bundle", 0, 0, G_OPTION_ARG_FILENAME, &options->bundle,
         "Also write what `run DIR` needs on a GPU host", "DIR"},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &options->jobs, "Compilers at once (default: by cores and memory)",
         "N"},
        {"isolate", 0, 0, G_OPTION_ARG_NONE, &options->isolate,
         "A plain nvcc call and a process for each cell", NULL},
        {"require-gpu", 0, 0, G_OPTION_ARG_NONE, &options->require_gpu, "Fail unless a cell passes on a GPU",
         NULL},
        {"no-timing", 0, 0, G_OPTION_ARG_NONE, &options->no_timing, "Check answers only", NULL},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options->timeout, "Seconds for one cell to run (default: 60)",
         "S"},
        {"build-timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options->build_timeout,
         "Seconds for one compiler step (default: 3600)", "S"},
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
    g_free(options->cache);
    g_free(options->cache_size);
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

static gboolean is_duration(double seconds)
{
    return seconds > 0 && seconds <= SECONDS_LIMIT;
}

gboolean run_options_apply(const RunOptions *options, PipelineOptions *pipeline, GError **error)
{
    if (options->jobs != JOBS_UNSET && (options->jobs < 1 || options->jobs > JOBS_LIMIT))
        return error_set(error, STATUS_INPUT, "-j takes a number from 1 to %d", JOBS_LIMIT);
    if (!is_duration(options->timeout) || !is_duration(options->build_timeout))
        return error_set(error, STATUS_INPUT,
                         "--timeout and --build-timeout take seconds, over 0 and up to %d", SECONDS_LIMIT);
    if (options->resume && !options->output)
        return error_set(error, STATUS_INPUT, "--resume needs -o FILE, the run to continue");
    if (options->require_gpu && !pipeline->execute)
        return error_set(error, STATUS_INPUT, "`build` runs nothing, so --require-gpu belongs to `run`");
    pipeline->output = options->output;
    pipeline->bundle = options->bundle;
    pipeline->baseline = options->baseline;
    pipeline->resume = options->resume;
    pipeline->isolate = options->isolate;
    pipeline->require_gpu = options->require_gpu;
    pipeline->timing = !options->no_timing;
    pipeline->jobs = options->jobs == JOBS_UNSET ? machine_jobs() : (guint)options->jobs;
    pipeline->timeout = options->timeout;
    pipeline->build_timeout = options->build_timeout;
    return run_options_cache_limit(options->cache_size, &pipeline->cache_limit, error);
}
