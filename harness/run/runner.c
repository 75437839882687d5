#include "run/runner.h"

#include "base/text.h"
#include "run/passes.h"

/* Starting a worker costs about a third of a second, which a batch shares. Its cells are final only at its
 * end, so its size is also what a kill can lose. */
#define BATCH_CELLS 64
#define BATCH_SECONDS 30

/* One GPU model's work. A batch is first checked, or has its programs' images loaded, and is then timed, or
 * has its programs run. */
typedef struct {
    const RunnerOptions *options;
    const Gpu *gpu;
    Station *station;
    Passes *passes;
    GPtrArray *tasks; /* Task, in order once started */
    guint next;

    guint batch_size;
    gint64 batch_deadline;
    GQueue programs; /* Task, whose images have loaded */
} Lane;

struct Runner {
    Pool *pool;
    RunnerOptions options;
    GPtrArray *lanes;
    guint task_count;
};

static void lane_advance(gpointer data);

static void finish(Task *task, gpointer data)
{
    const RunnerOptions *options = ((Lane *)data)->options;
    if (task->job.program)
        task_tidy(task, options->work_folder);
    options->finished(&task->job.cell, options->data);
}

static void take_program(Attempt *attempt, gpointer data)
{
    Lane *lane = data;
    if (task_settle(g_queue_peek_head(&lane->programs), attempt))
        finish(g_queue_pop_head(&lane->programs), lane);
    lane_advance(lane);
}

static void keep_findings(Task *task, const Attempt *attempt)
{
    Cell *cell = &task->job.cell;
    cell->ran_arch = attempt->ran_arch;
    cell->load_ms = attempt->load_ms;
    cell->check_can_fail = attempt->check_can_fail;
    cell->libraries = *attempt->libraries ? text_intern(attempt->libraries) : NULL;
    task->crowded = attempt->crowded;
    task_warn(task, attempt->warning);
}

static void join_batch(Lane *lane)
{
    if (lane->batch_size++ == 0)
        lane->batch_deadline = g_get_monotonic_time() + (gint64)BATCH_SECONDS * G_USEC_PER_SEC;
}

static void take_check(Attempt *attempt, gpointer data)
{
    Lane *lane = data;
    Task *task = lane->tasks->pdata[lane->next++];
    gboolean passed = attempt->outcome == OUTCOME_PASSED;
    keep_findings(task, attempt);
    if (passed && task->job.program) {
        g_queue_push_tail(&lane->programs, task);
        join_batch(lane);
    } else if (!task_settle(task, attempt)) {
        station_retire(lane->station);
        lane->next--;
    } else if (passed && attempt->worth_timing && lane->options->timing) {
        passes_add(lane->passes, task, attempt->library_work);
        join_batch(lane);
    } else {
        finish(task, lane);
    }
    lane_advance(lane);
}

static void check_next(Lane *lane)
{
    const RunnerOptions *options = lane->options;
    Task *task = lane->tasks->pdata[lane->next];
    if (!task->started && options->starting)
        options->starting(&task->job.cell, options->data);
    task->started = TRUE;
    if (options->isolate)
        station_retire(lane->station);
    station_ask(lane->station, task, task->job.program ? REQUEST_LOAD : REQUEST_CHECK, take_check, lane);
}

static gboolean batch_is_open(const Lane *lane)
{
    if (lane->next == lane->tasks->len || lane->batch_size == 0)
        return lane->next < lane->tasks->len;
    const Task *last = lane->tasks->pdata[lane->next - 1], *next = lane->tasks->pdata[lane->next];
    return !lane->options->isolate && lane->batch_size < BATCH_CELLS &&
           g_get_monotonic_time() < lane->batch_deadline && station_can_share(&last->job, &next->job);
}

static void lane_advance(gpointer data)
{
    Lane *lane = data;
    if (!batch_is_open(lane)) {
        if (!g_queue_is_empty(&lane->programs)) {
            station_run(lane->station, g_queue_peek_head(&lane->programs), take_program, lane);
            return;
        }
        if (passes_run(lane->passes))
            return;
        lane->batch_size = 0;
    }
    if (lane->next < lane->tasks->len)
        check_next(lane);
    else
        station_retire(lane->station);
}

static void lane_free(gpointer data)
{
    Lane *lane = data;
    g_queue_clear(&lane->programs);
    passes_free(lane->passes);
    station_free(lane->station);
    g_ptr_array_unref(lane->tasks);
    g_free(lane);
}

static Lane *lane_for(Runner *runner, const Gpu *gpu)
{
    for (guint i = 0; i < runner->lanes->len; i++) {
        Lane *lane = runner->lanes->pdata[i];
        if (lane->gpu->uuid == gpu->uuid)
            return lane;
    }
    Lane *lane = g_new(Lane, 1);
    *lane = (Lane){.options = &runner->options, .gpu = gpu, .tasks = g_ptr_array_new_with_free_func(g_free)};
    lane->station = station_new(runner->pool, lane->options);
    lane->passes = passes_new(lane->station, finish, lane_advance, lane);
    g_ptr_array_add(runner->lanes, lane);
    return lane;
}

Runner *runner_new(Pool *pool, const RunnerOptions *options)
{
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){.pool = pool, .options = *options, .lanes = g_ptr_array_new_with_free_func(lane_free)};
    return runner;
}

void runner_add(Runner *runner, const RunJob *job)
{
    Task *task = g_new(Task, 1);
    *task = (Task){.job = *job, .number = runner->task_count++};
    g_ptr_array_add(lane_for(runner, job->gpu)->tasks, task);
}

/* Jobs that can share a worker come together, and otherwise keep their order. */
static int compare_tasks(gconstpointer a, gconstpointer b)
{
    const RunJob *left = &(*(Task *const *)a)->job, *right = &(*(Task *const *)b)->job;
    return g_strcmp0(left->cell.key[AXIS_TOOLKIT], right->cell.key[AXIS_TOOLKIT])
           ?: g_strcmp0(left->library_path, right->library_path) ?: left->program - right->program;
}

void runner_start(Runner *runner)
{
    for (guint i = 0; i < runner->lanes->len; i++) {
        Lane *lane = runner->lanes->pdata[i];
        g_ptr_array_sort(lane->tasks, compare_tasks);
        lane_advance(lane);
    }
}

void runner_free(Runner *runner)
{
    g_ptr_array_unref(runner->lanes);
    g_free(runner);
}
