/* One poll loop for all children. Callbacks run inside `pool_run`, and may start more children. */
#pragma once

#include "base/child.h"

typedef struct Pool Pool;
typedef struct Child Child;

/* Called once for each child, unless the pool stops first. The result lasts for the call. */
typedef void (*ChildDone)(const ChildResult *result, gpointer data);
/* A line, without its newline, that the child wrote to CHILD_CHANNEL_FD. */
typedef void (*ChildLine)(const char *line, gpointer data);

Pool *pool_new(guint slots);
/* Kills what still runs, without calling back. */
void pool_free(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)

/* Queues a child, to start when a slot is free. The spec is copied. */
void pool_submit(Pool *pool, const ChildSpec *spec, ChildDone done, gpointer data);

/* Starts a child at once, outside the slots. With `line`, it has a two-way socket at CHILD_CHANNEL_FD.
 * The handle is valid until `done` is called, which is never from inside this call. */
Child *pool_start(Pool *pool, const ChildSpec *spec, ChildLine line, ChildDone done, gpointer data);

/* Sends a line; the newline is added. A dead child shows through `done`. */
void child_send(Child *child, const char *line);
/* The child reads end of file from its channel. */
void child_hang_up(Child *child);
/* Replaces the deadline, counting from now; 0 is none. */
void child_set_timeout(Child *child, double seconds);
/* What it has printed since the last call. The caller frees it. */
char *child_take_output(Child *child);
/* Kills its process group; `done` follows. */
void child_kill(Child *child);

/* How many queued children have not started. */
guint pool_waiting(const Pool *pool);

/* `tick` is called whenever the loop wakes, and at least five times a second. */
void pool_set_tick(Pool *pool, void (*tick)(gpointer data), gpointer data);

/* Makes `pool_run` return FALSE with this error, which it takes. The first one wins. */
void pool_fail(Pool *pool, GError *error);

/* The domain of the error that `pool_run` gives when its time is up. That is no fault, and the pool is then
 * empty, and can be used again with a later deadline. */
#define POOL_TIME_UP (g_quark_from_static_string("pool-time-up"))
#define POOL_NO_DEADLINE G_MAXINT64

/* By `g_get_monotonic_time`. */
void pool_set_deadline(Pool *pool, gint64 deadline);

/* Whether it has failed, been interrupted or passed its deadline. */
gboolean pool_is_stopped(const Pool *pool);

/* Runs until no child is left. FALSE after `pool_fail`, the deadline, SIGINT, SIGTERM or SIGHUP. */
gboolean pool_run(Pool *pool, GError **error);

/* The signal that stopped a pool, or 0. The program should end by it once it has tidied up. */
int pool_interruption(void);

/* Runs one child to its end, in a pool of its own. Not for use inside a callback. */
ChildResult *child_run(const ChildSpec *spec);
/* The same for one that must succeed. Otherwise the error is "cannot ACTION: " and what it printed. */
gboolean child_do(const ChildSpec *spec, const char *action, GError **error);

/* As many compilers as the usable cores and memory have room for, within a container's limits. At least 1. */
guint machine_jobs(void);
