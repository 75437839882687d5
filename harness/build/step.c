#include "build/step.h"

#include <string.h>

#include "base/error.h"
#include "build/fault.h"

struct Steps {
    Pool *pool;
    Cache *cache;
    GHashTable *tasks;   /* every Task that has not finished, owned */
    GHashTable *leaders; /* key to the Task that is running it */
};

typedef struct {
    Steps *steps;
    Step step; /* its own copy */
    StepDone done;
    gpointer data;
    gboolean retried;
    GSList *followers; /* Tasks with the same key */
} Task;

static void task_free(gpointer data)
{
    Task *task = data;
    g_strfreev((char **)task->step.child.argv);
    g_free((char *)task->step.child.folder);
    g_free((char *)task->step.child.stdout_path);
    g_free((char *)task->step.home);
    g_free((Digest *)task->step.key);
    g_slist_free(task->followers);
    g_free(task);
}

Steps *steps_new(Pool *pool, Cache *cache)
{
    Steps *steps = g_new(Steps, 1);
    *steps = (Steps){pool, cache, g_hash_table_new_full(NULL, NULL, task_free, NULL),
                     g_hash_table_new(g_str_hash, g_str_equal)};
    return steps;
}

void steps_free(Steps *steps)
{
    g_hash_table_unref(steps->leaders);
    g_hash_table_unref(steps->tasks);
    g_free(steps);
}

static void task_begin(Task *task);

static void task_finish(Task *task, const StepResult *result)
{
    Steps *steps = task->steps;
    for (GSList *follower = task->followers; follower; follower = follower->next)
        task_begin(follower->data);
    task->done(result, task->data);
    g_hash_table_remove(steps->tasks, task);
}

static gboolean outputs_are_whole(const Step *step)
{
    for (const char *const *name = step->outputs; name && *name; name++) {
        g_autofree char *path = g_build_filename(step->home, *name, NULL);
        if (!fault_output_is_whole(path))
            return FALSE;
    }
    return TRUE;
}

static const char *find_fault(const Step *step, const ChildResult *ended)
{
    if (fault_disk_is_full(step->home))
        return "the disk is full; free some of it, or choose another with --cache";
    if (fault_cannot_write(step->home))
        return "that folder is gone or over its quota; choose another with --cache";
    if (!child_succeeded(ended))
        return fault_of_machine(ended);
    return outputs_are_whole(step) ? NULL : "it left its output missing or cut short";
}

/* A tool that dies says nothing itself. */
static char *describe(const char *tool, const ChildResult *ended, double timeout)
{
    if (ended->end == CHILD_SIGNALLED)
        return g_strdup_printf("%s'%s' died due to signal %d (%s)\n", ended->output, tool, ended->code,
                               g_strsignal(ended->code));
    if (ended->end == CHILD_TIMED_OUT)
        return g_strdup_printf("%s'%s' did not finish in %g s; see --build-timeout\n", ended->output, tool,
                               timeout);
    if (!child_succeeded(ended) && !*ended->output)
        return g_strdup_printf("'%s' exited with status %d\n", tool, ended->code);
    return g_strdup(ended->output);
}

static void task_ended(const ChildResult *ended, gpointer data)
{
    Task *task = data;
    const Step *step = &task->step;
    gboolean ok = child_succeeded(ended), doubtful = !ok && !fault_is_diagnosed(ended);
    const char *fault = find_fault(step, ended);
    if (!task->retried && (fault || (doubtful && ended->end != CHILD_TIMED_OUT))) {
        task->retried = TRUE;
        pool_submit(task->steps->pool, &step->child, task_ended, task);
        return;
    }
    g_autofree char *tool = g_path_get_basename(step->child.argv[0]);
    g_autofree char *output = describe(tool, ended, step->child.timeout);
    if (fault) {
        pool_fail(task->steps->pool,
                  g_error_new(ARCHPROOF_ERROR, STATUS_ENVIRONMENT, "%s failed twice in %s: %s%s%.2000s", tool,
                              step->home, fault, *output ? "\n" : "", g_strchomp(output)));
        return;
    }
    if (step->key) {
        g_autoptr(json_t) record =
            json_pack("{sbsosf}", "ok", ok, "output", json_text(output), "cpu", ended->cpu_seconds);
        if (!doubtful)
            cache_store(task->steps->cache, step->key, record, step->home, ok ? step->outputs : NULL);
        g_hash_table_remove(task->steps->leaders, step->key->hex);
    }
    task_finish(task, &(StepResult){ok, doubtful, output, ended->cpu_seconds});
}

static void task_begin(Task *task)
{
    Steps *steps = task->steps;
    const Digest *key = task->step.key;
    Task *leader = key ? g_hash_table_lookup(steps->leaders, key->hex) : NULL;
    if (leader) {
        leader->followers = g_slist_prepend(leader->followers, task);
        return;
    }
    g_autoptr(json_t) record = key ? cache_fetch(steps->cache, key, task->step.home) : NULL;
    StepResult result = {0};
    if (record && json_unpack(record, "{sbsssF}", "ok", &result.ok, "output", &result.output, "cpu",
                              &result.cpu_seconds) == 0) {
        task_finish(task, &result);
        return;
    }
    if (key)
        g_hash_table_insert(steps->leaders, (char *)key->hex, task);
    pool_submit(steps->pool, &task->step.child, task_ended, task);
}

void step_run(Steps *steps, const Step *step, StepDone done, gpointer data)
{
    Task *task = g_new(Task, 1);
    *task = (Task){.steps = steps, .step = *step, .done = done, .data = data};
    task->step.child.argv = g_strdupv((char **)step->child.argv);
    task->step.child.folder = g_strdup(step->child.folder);
    task->step.child.stdout_path = g_strdup(step->child.stdout_path);
    task->step.home = g_strdup(step->home);
    task->step.key = steps->cache && step->key ? g_memdup2(step->key, sizeof(Digest)) : NULL;
    g_hash_table_add(steps->tasks, task);
    task_begin(task);
}
