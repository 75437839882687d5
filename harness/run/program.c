#include "run/program.h"

#include <string.h>

#include "base/files.h"
#include "run/environment.h"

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

static char *folder_of(const Task *task, const RunnerOptions *options)
{
    return g_strdup_printf("%s/folder-%u", options->work_folder, task->number);
}

void program_start(Pool *pool, const Task *task, const RunnerOptions *options, ChildDone done, gpointer data)
{
    g_autofree char *file = task_file(task, options->work_folder), *folder = folder_of(task, options);
    g_autoptr(GError) error = NULL;
    if (!files_make_folder(folder, &error)) {
        pool_fail(pool, g_steal_pointer(&error));
        return;
    }
    g_auto(GStrv) env = environment_for(&task->job, NULL);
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

void program_judge(const Task *task, const RunnerOptions *options, const ChildResult *result,
                   Attempt *attempt)
{
    g_autofree char *file = task_file(task, options->work_folder), *folder = folder_of(task, options);
    g_autofree char *refusal = loader_refusal(file, result);
    files_remove(folder);
    attempt->stage = refusal ? STAGE_LOAD : STAGE_RUN;
    if (result->end != CHILD_EXITED) {
        attempt_died(attempt, result, options->timeout);
    } else if (refusal) {
        attempt_end(attempt, OUTCOME_NO_LOAD, "%s", refusal);
    } else if (result->code == 0) {
        attempt->outcome = OUTCOME_PASSED;
    } else {
        attempt_end(attempt, result->code == SKIP_STATUS ? OUTCOME_BUILT : OUTCOME_WRONG,
                    "the program exited with status %d", result->code);
        attempt_quote(attempt, result->output);
        if (task->crowded && attempt->outcome == OUTCOME_WRONG)
            attempt_excuse(attempt);
    }
}
