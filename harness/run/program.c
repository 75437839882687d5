#include "run/program.h"

#include <string.h>

#include "base/env.h"
#include "base/exit_statuses.h"
#include "base/files.h"
#include "base/text.h"

#define SKIP_STATUS 77

/* How the dynamic loader gives up: an exit status, and these words after the program's name. */
static const struct {
    int status;
    const char *words;
} loader_refusals[] = {
    {127, "error while loading shared libraries: "},
    {127, "symbol lookup error: "},
    {1, "' not found (required by "},
};

GStrv job_environment(const RunJob *job, const Watch *watch, const char *jit_cache)
{
    GStrv env = g_get_environ();
    env = g_environ_setenv(env, "CUDA_CACHE_DISABLE", jit_cache ? "0" : "1", TRUE);
    if (jit_cache)
        env = g_environ_setenv(env, "CUDA_CACHE_PATH", jit_cache, TRUE);
    env = env_add_libraries(env, job->library_path);
    env = watch ? watch_environment(watch, env) : platform_environment(&job->platform, env);
    /* A kernel's worker uses one GPU, and each one more slows its start. */
    return job->program ? env : g_environ_setenv(env, "CUDA_VISIBLE_DEVICES", job->platform.gpu->uuid, TRUE);
}

static char *folder_of(const CellRun *run, const RunnerOptions *options)
{
    return g_strdup_printf("%s/folder-%u", options->work_folder, run->number);
}

void program_start(Pool *pool, const CellRun *run, const RunnerOptions *options, ChildDone done,
                   gpointer data)
{
    g_autofree char *file = cell_run_file(run, options->work_folder), *folder = folder_of(run, options);
    g_autoptr(GError) error = NULL;
    if (!files_make_folder(folder, &error)) {
        pool_fail(pool, g_steal_pointer(&error));
        return;
    }
    g_auto(GStrv) env = job_environment(&run->job, run->watch, NULL);
    ChildSpec spec = {
        .argv = (char *[]){file, NULL}, .env = env, .folder = folder, .timeout = options->timeout};
    pool_start(pool, &spec, NULL, done, data);
}

/* What the loader said, without the slice's name; NULL if it was the program that exited. */
static char *loader_refusal(const char *file, const ChildResult *result)
{
    g_autofree char *prefix = g_strconcat(file, ": ", NULL);
    const char *said = strstr(result->output, prefix);
    for (gsize i = 0; said && i < G_N_ELEMENTS(loader_refusals); i++) {
        if (result->code == loader_refusals[i].status && strstr(said, loader_refusals[i].words)) {
            GString *text = g_string_new(said + strlen(prefix));
            g_string_replace(text, file, "the program", 0);
            return g_strchomp(g_string_free(text, FALSE));
        }
    }
    return NULL;
}

void program_judge(const CellRun *run, const RunnerOptions *options, const ChildResult *result,
                   Attempt *attempt)
{
    g_autofree char *file = cell_run_file(run, options->work_folder), *folder = folder_of(run, options);
    g_autofree char *refusal = loader_refusal(file, result);
    files_remove(folder);
    attempt->stage = refusal ? ATTEMPT_LOAD : ATTEMPT_RUN;
    if (result->end != CHILD_EXITED) {
        attempt_died(attempt, result, options->timeout);
    } else if (refusal) {
        attempt_end(attempt, OUTCOME_NO_LOAD, "%s", refusal);
    } else if (result->code == 0) {
        attempt->outcome = OUTCOME_PASSED;
    } else {
        attempt->skipped =
            result->code == SKIP_STATUS || exit_statuses_have(options->skip_statuses, result->code);
        attempt_end(attempt, attempt->skipped ? OUTCOME_BUILT : OUTCOME_WRONG,
                    "the program exited with status %d", result->code);
        attempt_quote(attempt, result->output);
        if (run->crowded && attempt->outcome == OUTCOME_WRONG)
            attempt_excuse(attempt);
    }
}
