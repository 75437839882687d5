/* The parts of one `run` or `build`, for the phases that come by its cells. Each part keeps its own state. */
#pragma once

#include "cache/cache.h"
#include "cache/workspace.h"
#include "session/run_queue.h"

typedef struct {
    const PipelineOptions *options;
    Host *host;
    Pool *pool;
    Cache *cache; /* freeing it trims it */
    StopRule *stop;
    Console *console;
    const char *output; /* the results file to open; NULL for a new one under results/ */
    Baseline *baseline; /* until the recorder takes it; may be NULL */
    GPtrArray *sides;   /* that wait for the timing phase, which gives the list its free function */
    /* The rest are NULL until `session_open`. */
    TextList skip_statuses;
    Platforms *platforms;
    LockedFolder *workspace;
    Recorder *recorder;
    RunQueue *queue;
} Session;

/* The budget starts now. The options must outlive it. */
Session session_start(Host *host, const PipelineOptions *options);
void session_clear(Session *session);

/* Once the input is known to be sound: finds the GPUs and opens the results file. It completes the record
 * `run` with what this machine adds. */
gboolean session_open(Session *session, Run *run, GError **error);

/* Waits for a locked folder, and says so if it must. If the run stops first, the error is POOL_TIME_UP. */
LockedFolder *session_hold_folder(const Session *session, const char *path, GError **error);
