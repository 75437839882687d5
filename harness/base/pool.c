#include "base/pool.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

#include "base/error.h"
#include "base/process.h"
#include <sched.h>

enum { TICK_MICROSECONDS = 200000 };

struct Pool {
    guint free_slots;
    guint64 tickets;
    GSequence *waiting; /* Child, the next to start first */
    GPtrArray *running; /* Child */
    void (*tick)(gpointer data);
    gpointer tick_data;
    GError *failure;
    gint64 deadline;
};

static volatile sig_atomic_t interruption, signalled;
static const int handled_signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};

Pool *pool_new(guint slots)
{
    Pool *pool = g_new0(Pool, 1);
    pool->free_slots = slots;
    pool->deadline = POOL_NO_DEADLINE;
    pool->waiting = g_sequence_new(NULL);
    pool->running = g_ptr_array_new();
    return pool;
}

static void free_waiting(gpointer child, gpointer unused G_GNUC_UNUSED)
{
    process_free(child);
}

static void ignore_line(const char *line G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

/* Waits for the killed, so that none still writes to a folder that the caller is about to remove. */
static void kill_all(Pool *pool)
{
    for (guint i = 0; i < pool->running->len; i++)
        child_kill(pool->running->pdata[i]);
    for (guint i = 0; i < pool->running->len; i++) {
        Child *child = pool->running->pdata[i];
        child->line = ignore_line;
        while (!process_advance(child))
            g_usleep(1000);
        pool->free_slots += child->slotted;
        process_free(child);
    }
    g_ptr_array_set_size(pool->running, 0);
    g_sequence_foreach(pool->waiting, free_waiting, NULL);
    g_sequence_remove_range(g_sequence_get_begin_iter(pool->waiting), g_sequence_get_end_iter(pool->waiting));
}

void pool_free(Pool *pool)
{
    kill_all(pool);
    g_sequence_free(pool->waiting);
    g_ptr_array_unref(pool->running);
    g_clear_error(&pool->failure);
    g_free(pool);
}

static int compare_waiting(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    const Child *left = a, *right = b;
    if (left->spec.priority != right->spec.priority)
        return left->spec.priority > right->spec.priority ? -1 : 1;
    return left->ticket < right->ticket ? -1 : 1;
}

void pool_submit(Pool *pool, const ChildSpec *spec, ChildDone done, gpointer data)
{
    Child *child = process_new(spec, NULL, done, data);
    child->slotted = TRUE;
    child->ticket = pool->tickets++;
    g_sequence_insert_sorted(pool->waiting, child, compare_waiting, NULL);
}

Child *pool_start(Pool *pool, const ChildSpec *spec, ChildLine line, ChildDone done, gpointer data)
{
    Child *child = process_new(spec, line, done, data);
    process_start(child);
    g_ptr_array_add(pool->running, child);
    return child;
}

guint pool_waiting(const Pool *pool)
{
    return (guint)g_sequence_get_length(pool->waiting);
}

void pool_set_deadline(Pool *pool, gint64 deadline)
{
    pool->deadline = deadline;
}

void pool_set_tick(Pool *pool, void (*tick)(gpointer data), gpointer data)
{
    pool->tick = tick;
    pool->tick_data = data;
}

void pool_fail(Pool *pool, GError *error)
{
    if (pool->failure)
        g_error_free(error);
    else
        pool->failure = error;
}

int pool_interruption(void)
{
    return interruption;
}

static void note_signal(int number)
{
    signalled = TRUE;
    if (number != SIGCHLD)
        interruption = number;
}

static void fill_slots(Pool *pool)
{
    for (; pool->free_slots && !g_sequence_is_empty(pool->waiting); pool->free_slots--) {
        GSequenceIter *first = g_sequence_get_begin_iter(pool->waiting);
        Child *child = g_sequence_get(first);
        g_sequence_remove(first);
        process_start(child);
        g_ptr_array_add(pool->running, child);
    }
}

static void wait_for_event(const Pool *pool)
{
    g_autofree struct pollfd *fds = g_new(struct pollfd, (gsize)pool->running->len * 2);
    nfds_t count = 0;
    gint64 left = pool->deadline - g_get_monotonic_time();
    gint64 now = child_clock(), wake = now + CLAMP(left, 0, TICK_MICROSECONDS);
    for (guint i = 0; i < pool->running->len; i++) {
        const Child *child = pool->running->pdata[i];
        fds[count++] = (struct pollfd){.fd = child->output_fd, .events = POLLIN};
        fds[count++] = (struct pollfd){.fd = child->channel_fd, .events = POLLIN};
        if (!child->pid)
            wake = now;
        else if (child->deadline)
            wake = CLAMP(child->deadline, now, wake);
    }
    /* With signals held back until ppoll, none can slip in between the test and the sleep. */
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    if (!signalled)
        ppoll(fds, count, &(struct timespec){.tv_nsec = (wake - now) * 1000}, &usual);
    signalled = FALSE;
    sigprocmask(SIG_SETMASK, &usual, NULL);
}

gboolean pool_is_stopped(const Pool *pool)
{
    return pool->failure || interruption || g_get_monotonic_time() >= pool->deadline;
}

static void advance_all(Pool *pool)
{
    for (guint i = 0; i < pool->running->len && !pool_is_stopped(pool);) {
        Child *child = pool->running->pdata[i];
        if (!process_advance(child)) {
            i++;
            continue;
        }
        g_ptr_array_remove_index(pool->running, i);
        pool->free_slots += child->slotted;
        if (!interruption)
            child->done(&child->result, child->data);
        process_free(child);
    }
}

gboolean pool_run(Pool *pool, GError **error)
{
    struct sigaction before[G_N_ELEMENTS(handled_signals)];
    for (gsize i = 0; i < G_N_ELEMENTS(handled_signals); i++) {
        sigaction(handled_signals[i], NULL, &before[i]);
        /* Under nohup, a hang-up stays ignored. */
        if (handled_signals[i] != SIGHUP || before[i].sa_handler != SIG_IGN)
            sigaction(handled_signals[i],
                      &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }
    gboolean ended = FALSE;
    while (!ended && !pool_is_stopped(pool)) {
        if (pool->tick)
            pool->tick(pool->tick_data);
        if (pool_is_stopped(pool))
            break;
        fill_slots(pool);
        ended = !pool->running->len;
        if (!ended) {
            wait_for_event(pool);
            advance_all(pool);
        }
    }
    if (!ended || interruption)
        kill_all(pool);
    for (gsize i = 0; i < G_N_ELEMENTS(handled_signals); i++)
        sigaction(handled_signals[i], &before[i], NULL);

    if (interruption)
        return error_set(error, STATUS_ENVIRONMENT, "stopped by %s",
                         interruption == SIGINT   ? "SIGINT"
                         : interruption == SIGHUP ? "SIGHUP"
                                                  : "SIGTERM");
    if (pool->failure)
        g_propagate_error(error, g_steal_pointer(&pool->failure));
    else if (!ended)
        g_set_error_literal(error, POOL_TIME_UP, 0, "the time is up");
    return ended;
}

static void keep_result(const ChildResult *result, gpointer data)
{
    ChildResult *kept = data;
    *kept = *result;
    kept->output = g_strdup(result->output);
}

ChildResult *child_run(const ChildSpec *spec)
{
    ChildResult *result = g_new0(ChildResult, 1);
    g_autoptr(Pool) pool = pool_new(1);
    g_autoptr(GError) error = NULL;
    pool_submit(pool, spec, keep_result, result);
    if (!pool_run(pool, &error) && !result->output)
        *result = (ChildResult){.end = CHILD_NOT_STARTED, .output = g_strdup(error->message)};
    return result;
}

gboolean child_do(const ChildSpec *spec, const char *action, GError **error)
{
    g_autoptr(ChildResult) result = child_run(spec);
    return child_succeeded(result) ||
           error_set(error, STATUS_ENVIRONMENT, "cannot %s: %s", action, g_strchomp(result->output));
}

/* cicc over CUB or Thrust takes most of this. */
#define BYTES_FOR_A_JOB ((double)(1 << 30))

/* The number after `label` in a file; infinite if there is none, as where a limit reads "max". */
static double read_number(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *start = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    double number = start ? g_ascii_strtod(start + strlen(label), NULL) : 0;
    return number > 0 ? number : G_MAXDOUBLE;
}

guint machine_jobs(void)
{
    cpu_set_t allowed;
    double jobs =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : g_get_num_processors();
    double quota = read_number("/sys/fs/cgroup/cpu.max", "");
    if (quota < G_MAXDOUBLE)
        jobs = MIN(jobs, quota / read_number("/sys/fs/cgroup/cpu.max", " ") + 0.5);
    jobs = MIN(jobs, read_number("/proc/meminfo", "MemAvailable:") / (BYTES_FOR_A_JOB / 1024));
    jobs = MIN(jobs, read_number("/sys/fs/cgroup/memory.max", "") / BYTES_FOR_A_JOB);
    return (guint)MAX(jobs, 1);
}
