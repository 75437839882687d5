#include "pipeline/running.h"

#include "base/text.h"
#include "results/groups.h"

/* A cell that was under way when the machine went down is next run by itself; after this many, it is given
 * up. */
enum { LOST_ATTEMPTS_LIMIT = 2 };

/* A batch's cells are final only at its end, so under a budget it takes one for each of so many seconds left.
 */
#define BATCH_SECONDS_A_CELL 1

typedef struct {
    RunnerOptions options;
    Pool *pool;
    Recorder *recorder;
    const StopRule *stop;
    const Console *console;
    Progress progress;
    GHashTable *pending; /* the cells of the jobs that have not finished */
} Running;

/* Waiting for the disk before each cell is slow, so only a run that has been stopped before does. */
static void starting(const Cell *cell, gpointer data)
{
    const Running *running = data;
    GError *error = NULL;
    if (recorder_resumed(running->recorder) &&
        !journal_attempt(recorder_journal(running->recorder), cell, &error))
        pool_fail(running->pool, error);
}

static void finished(Cell *cell, gpointer data)
{
    Running *running = data;
    g_hash_table_remove(running->pending, cell);
    if (cell->outcome == OUTCOME_BUILT && !cell->key[AXIS_AS]) {
        g_autofree char *reason = g_strdup_printf("not run on %s: %s", cell->key[AXIS_GPU], cell->reason);
        cell_set_reason(cell, cell->reason_code, reason);
        FOR_EACH_AXIS (axis, AXES_RUN)
            cell->key[axis] = NULL;
        cell->gpu_arch = 0;
    }
    recorder_add(running->recorder, cell);
    running->progress.share = (double)++running->progress.done / running->progress.total;
}

static void tick(gpointer data)
{
    const Running *running = data;
    console_show_progress(running->console, running->progress);
}

static gboolean run_jobs(Running *running, const GPtrArray *jobs, guint first, guint count, GError **error)
{
    g_autoptr(Runner) runner = runner_new(running->pool, &running->options);
    for (guint i = first; i < first + count; i++)
        runner_add(runner, jobs->pdata[i]);
    return runner_run(runner, error);
}

static void give_up(Running *running, Cell *cell)
{
    cell->outcome = OUTCOME_CRASHED;
    cell->stage = STAGE_RUN;
    cell->diagnostic =
        text_intern("the machine went down twice while this cell ran, so it is not tried again");
    finished(cell, running);
}

/* Moves to the front the jobs that are the first of their kernel, or of their toolkit on their platform, and
 * to the back those that are only expected to be refused. Returns how many lead. */
static guint put_unlike_first(GPtrArray *jobs)
{
    const Axes views[] = {AXES(AXIS_KERNEL), AXES(AXIS_TOOLKIT) | AXES(AXIS_CUB) | AXES_RUN};
    g_autoptr(GHashTable) seen = keys_new(NULL);
    g_autoptr(GPtrArray) like = g_ptr_array_new(), refused = g_ptr_array_new();
    guint leading = 0;
    for (guint i = 0; i < jobs->len; i++) {
        RunJob *job = jobs->pdata[i];
        gboolean loads = job->cell.expected != OUTCOME_NO_LOAD, unlike = FALSE;
        for (gsize j = 0; loads && j < G_N_ELEMENTS(views); j++)
            unlike |= keys_add(seen, cell_key_on(&job->cell, views[j]));
        if (unlike)
            jobs->pdata[leading++] = job;
        else
            g_ptr_array_add(loads ? like : refused, job);
    }
    g_ptr_array_set_size(jobs, (int)leading);
    g_ptr_array_extend(jobs, like, NULL, NULL);
    g_ptr_array_extend(jobs, refused, NULL, NULL);
    return leading;
}

/* The runner groups its jobs by worker, so where the run may stop it gets them a part at a time. */
static gboolean run_all(Running *running, GPtrArray *usual, const GPtrArray *suspects, GError **error)
{
    guint leading = stop_is_possible(running->stop) ? put_unlike_first(usual) : 0;
    for (guint first = 0, count; first < usual->len; first += count) {
        double left = (double)(stop_deadline(running->stop, 0) - g_get_monotonic_time()) / G_USEC_PER_SEC;
        count = (first < leading ? leading : usual->len) - first;
        count = (guint)MIN(count, MAX(left / BATCH_SECONDS_A_CELL, 1));
        if (!run_jobs(running, usual, first, count, error))
            return FALSE;
    }
    for (guint i = 0; i < suspects->len; i++)
        if (!run_jobs(running, suspects, i, 1, error))
            return FALSE;
    return TRUE;
}

/* A cell that was kept from running did build, and is recorded as that. */
static void leave_pending(const Running *running, const RunQueue *queue, const GArray *jobs)
{
    g_autoptr(GHashTable) stopped = keys_new(NULL);
    for (guint i = 0; i < jobs->len; i++) {
        const Cell *cell = &g_array_index(jobs, RunJob, i).cell;
        if (!g_hash_table_contains(running->pending, cell))
            continue;
        recorder_add_untried(running->recorder, cell);
        keys_add(stopped, cell_key_on(cell, AXES_BUILD));
    }
    run_queue_record_unrun(queue, stopped, stop_reason(running->stop));
}

gboolean running_execute(const RunQueue *queue, RunnerOptions options, Pool *pool, Recorder *recorder,
                         const StopRule *stop, const Console *console, GError **error)
{
    g_autoptr(GArray) jobs = run_queue_jobs(queue);
    g_autoptr(GPtrArray) usual = g_ptr_array_new();
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    g_autoptr(GHashTable) pending = g_hash_table_new(cell_key_hash, cell_key_equal);
    Running running = {options, pool,    recorder,
                       stop,    console, {.phase = "running", .total = jobs->len, .counted = "cells"},
                       pending};
    running.options.starting = starting;
    running.options.finished = finished;
    running.options.data = &running;
    for (guint i = 0; i < jobs->len; i++) {
        RunJob *job = &g_array_index(jobs, RunJob, i);
        guint lost = journal_lost_attempts(recorder_journal(recorder), &job->cell);
        g_hash_table_add(pending, &job->cell);
        if (lost >= LOST_ATTEMPTS_LIMIT)
            give_up(&running, &job->cell);
        else
            g_ptr_array_add(lost ? suspects : usual, job);
    }
    GError *failure = NULL;
    pool_set_tick(pool, jobs->len ? tick : NULL, &running);
    gboolean going =
        stop_has_come(stop) || run_all(&running, usual, suspects, &failure) || stop_explains(failure, error);
    pool_set_tick(pool, NULL, NULL);
    if (!going)
        return FALSE;
    leave_pending(&running, queue, jobs);
    /* A record that could not be written has failed the pool. */
    failure = NULL;
    return pool_run(pool, &failure) || stop_explains(failure, error);
}
