/* A GPU's station: at most one process on it at a time, be that a worker or a user's program. The next starts
 * only when the last is gone, which a GPU in exclusive mode demands and a timing needs. */
#pragma once

#include "run/task.h"

typedef struct Station Station;

/* Called from the pool's loop, never from inside a call below, and never for a fault of the machine. */
typedef void (*StationDone)(Attempt *attempt, gpointer data);

Station *station_new(Pool *pool, const RunnerOptions *options);
void station_free(Station *station);

/* Has a worker try the task: the present one, unless it is retired or was started for other work. */
void station_ask(Station *station, const Task *task, RequestKind kind, StationDone done, gpointer data);

/* Runs a program whose images a worker has loaded. */
void station_run(Station *station, const Task *task, StationDone done, gpointer data);

/* Ends the present worker, if there is one. */
void station_retire(Station *station);

/* In GB/s, from the first timing on. */
double station_copy_bandwidth(const Station *station);

/* Whether two jobs can share a worker. One toolkit's libraries must never serve another's kernels. */
gboolean station_can_share(const RunJob *a, const RunJob *b);
