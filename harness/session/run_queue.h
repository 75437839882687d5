/* Takes each built cell, and keeps those that can run until the builds have ended. The rest go straight to
 * the recorder. */
#pragma once

#include "build/built.h"
#include "run/runner.h"
#include "session/recorder.h"

typedef struct RunQueue RunQueue;

RunQueue *run_queue_new(Host *host, const Platforms *platforms, Recorder *recorder, Pool *pool);
void run_queue_free(RunQueue *queue);

/* `obstacle` says why this host cannot run the cell, or is NULL. `rules` may be NULL. */
void run_queue_take(RunQueue *queue, const Built *built, const GArray *rules, const char *library_path,
                    const char *obstacle);
/* Takes a cell that was not built, and notes it as untried. */
void run_queue_take_untried(RunQueue *queue, const Cell *cell, const GArray *rules);
/* Tells of a toolkit that builds cells, which then also assembles them to run as other GPUs. */
void run_queue_use_toolkit(RunQueue *queue, const Toolkit *toolkit);

/* Whether a resumed run has nothing left to do for this cell, whose key has no GPU. */
gboolean run_queue_is_done_with(const RunQueue *queue, const Cell *cell);

/* Seconds of a budget to keep back for running the cells that wait. */
double run_queue_reserve(const RunQueue *queue, double budget);

/* A RunJob for each platform of each waiting cell that the results lack. A cell runs natively on all, and as
 * another GPU only if that would choose its target from those of its unit. */
GArray *run_queue_jobs(const RunQueue *queue);

/* A RunJob for each native run of a program that the results have as passed. */
GArray *run_queue_passed_programs(const RunQueue *queue);

/* Records as `built` each waiting cell in the set `kept`, which `reason` kept from running. */
void run_queue_record_unrun(const RunQueue *queue, GHashTable *kept, Reason reason);
