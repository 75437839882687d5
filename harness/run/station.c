#include "run/station.h"

#include "base/error.h"
#include "base/files.h"
#include "run/environment.h"
#include "run/program.h"
#include "run/worker.h"

#define START_SECONDS 60
#define LEAVE_SECONDS 10

typedef enum { WORKER_NONE, WORKER_STARTING, WORKER_IDLE, WORKER_BUSY, WORKER_LEAVING } WorkerState;

struct Station {
    Pool *pool;
    const RunnerOptions *options;
    double copy_gb_per_s;

    Child *worker;
    WorkerState state;
    RunJob worker_job; /* that it was started for */
    RequestKind worker_kind;
    gint64 deadline;

    /* What is asked for, until `done` is called. */
    const Task *task;
    gboolean run_program;
    RequestKind kind;
    Attempt attempt;
    StationDone done;
    gpointer data;
};

static void proceed(Station *station);

Station *station_new(Pool *pool, const RunnerOptions *options)
{
    Station *station = g_new(Station, 1);
    *station = (Station){.pool = pool, .options = options};
    return station;
}

void station_free(Station *station)
{
    g_free(station);
}

gboolean station_can_share(const RunJob *a, const RunJob *b)
{
    return a->library_path == b->library_path && a->cell.key[AXIS_TOOLKIT] == b->cell.key[AXIS_TOOLKIT] &&
           a->program == b->program;
}

static void deliver(Station *station)
{
    Attempt attempt = station->attempt;
    const Task *task = g_steal_pointer(&station->task);
    if (!task->job.program)
        task_tidy(task, station->options->work_folder);
    if (!attempt.fault) {
        station->done(&attempt, station->data);
        return;
    }
    const char *const *key = task->job.cell.key;
    pool_fail(station->pool,
              g_error_new(ARCHPROOF_ERROR, STATUS_ENVIRONMENT, "cannot run %s for %s on %s: %s",
                          key[AXIS_KERNEL], key[AXIS_TARGET], key[AXIS_GPU], attempt.message));
}

void station_retire(Station *station)
{
    if (station->state == WORKER_NONE || station->state == WORKER_LEAVING)
        return;
    station->state = WORKER_LEAVING;
    child_hang_up(station->worker);
    child_set_timeout(station->worker, LEAVE_SECONDS);
}

static void take_answer(Station *station)
{
    Attempt *attempt = &station->attempt;
    g_autofree char *output = child_take_output(station->worker);
    if (outcome_is_failure(attempt->outcome))
        attempt_quote(attempt, output);
    station->copy_gb_per_s = MAX(station->copy_gb_per_s, attempt->copy_gb_per_s);
    station->state = WORKER_IDLE;
    if (attempt->spent) {
        /* Its exit handlers could hang on what the cell left behind. */
        station->state = WORKER_LEAVING;
        child_kill(station->worker);
    }
    deliver(station);
}

static void worker_spoke(const char *line, gpointer data)
{
    Station *station = data;
    /* Past its deadline the pool is already killing it, and that must not be charged to the next cell. */
    if (station->state == WORKER_LEAVING || !station->task ||
        (station->deadline && child_clock() >= station->deadline) ||
        !wire_decode(line, &station->attempt, sizeof station->attempt))
        return;
    if (station->attempt.outcome) {
        take_answer(station);
    } else if (station->state == WORKER_STARTING) {
        station->state = WORKER_IDLE;
        proceed(station);
    }
}

static void worker_ended(const ChildResult *result, gpointer data)
{
    Station *station = data;
    WorkerState state = station->state;
    station->state = WORKER_NONE;
    station->worker = NULL;
    Attempt *attempt = &station->attempt;
    if (!station->task)
        return;
    if (state == WORKER_LEAVING && !result->abandoned) {
        proceed(station);
        return;
    }
    attempt_died(attempt, result, state == WORKER_STARTING ? START_SECONDS : station->options->timeout);
    if (state == WORKER_STARTING) {
        attempt_end(attempt, OUTCOME_BUILT, "the CUDA driver failed to start: %s", attempt->message);
        attempt->fault = TRUE;
    }
    /* None of this cell's code has run yet, so the cell cannot have crashed. */
    if (attempt->stage < STAGE_LOAD && attempt->outcome == OUTCOME_CRASHED) {
        attempt->disturbed = TRUE;
        attempt->fault |= station->task->excused;
    }
    deliver(station);
}

static void set_deadline(Station *station, double seconds)
{
    station->deadline = seconds > 0 ? child_clock() + (gint64)(seconds * G_USEC_PER_SEC) : 0;
    child_set_timeout(station->worker, seconds);
}

static void start_worker(Station *station)
{
    /* A timing's later processes find its PTX compiled. The check has measured what compiling costs. */
    g_autofree char *jit_cache = g_build_filename(station->options->work_folder, "jit", NULL);
    g_auto(GStrv) env =
        environment_for(&station->task->job, station->kind == REQUEST_TIME ? jit_cache : NULL);
    /* A program's images are loaded and never launched, so the driver must not put that off. */
    env =
        g_environ_setenv(env, "CUDA_MODULE_LOADING", station->kind == REQUEST_LOAD ? "EAGER" : "LAZY", TRUE);
    char *argv[] = {(char *)files_program(), WORKER_COMMAND, NULL};
    station->worker_job = station->task->job;
    station->worker_kind = station->kind;
    station->state = WORKER_STARTING;
    station->worker = pool_start(station->pool, &(ChildSpec){.argv = argv, .env = env}, worker_spoke,
                                 worker_ended, station);
    set_deadline(station, START_SECONDS);
}

static void send_request(Station *station)
{
    const RunJob *job = &station->task->job;
    Request request = {.kind = station->kind,
                       .wants_copy = station->kind == REQUEST_TIME && station->copy_gb_per_s == 0};
    target_parse(job->cell.key[AXIS_TARGET], &request.target);
    g_autofree char *file = task_file(station->task, station->options->work_folder);
    g_strlcpy(request.binary, job->whole ? file : job->binary, sizeof request.binary);
    g_strlcpy(request.slice, job->whole ? "" : file, sizeof request.slice);
    g_autofree char *line = g_base64_encode((const guchar *)&request, sizeof request);
    station->state = WORKER_BUSY;
    set_deadline(station, station->options->timeout);
    child_send(station->worker, line);
}

static void program_ended(const ChildResult *result, gpointer data)
{
    Station *station = data;
    program_judge(station->task, station->options, result, &station->attempt);
    deliver(station);
}

static void proceed(Station *station)
{
    if (station->state == WORKER_IDLE && (station->run_program || station->kind != station->worker_kind ||
                                          !station_can_share(&station->task->job, &station->worker_job)))
        station_retire(station);
    if (station->state == WORKER_IDLE)
        send_request(station);
    else if (station->state == WORKER_NONE && station->run_program)
        program_start(station->pool, station->task, station->options, program_ended, station);
    else if (station->state == WORKER_NONE)
        start_worker(station);
}

static void take_on(Station *station, const Task *task, StationDone done, gpointer data)
{
    station->task = task;
    station->done = done;
    station->data = data;
    station->attempt = (Attempt){0};
    proceed(station);
}

void station_ask(Station *station, const Task *task, RequestKind kind, StationDone done, gpointer data)
{
    station->run_program = FALSE;
    station->kind = kind;
    take_on(station, task, done, data);
}

void station_run(Station *station, const Task *task, StationDone done, gpointer data)
{
    station->run_program = TRUE;
    take_on(station, task, done, data);
}

double station_copy_bandwidth(const Station *station)
{
    return station->copy_gb_per_s;
}
