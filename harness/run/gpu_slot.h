/* A GPU's slot: at most one context on it at a time, be that a worker's or a user's program's. The next is
 * made only when the last process is gone, which a GPU in exclusive mode demands and a timing needs. */
#pragma once

#include "run/cell_run.h"

typedef struct GpuSlot GpuSlot;

/* Called from the pool's loop, never from inside a call below, and never for a fault of the machine. */
typedef void (*GpuSlotDone)(Attempt *attempt, gpointer data);

/* `number` tells the slots of a runner apart. */
GpuSlot *gpu_slot_new(Pool *pool, const RunnerOptions *options, guint number);
void gpu_slot_free(GpuSlot *slot);

/* Has a worker try the cell: the present one, unless it is retired or was started for other work. */
void gpu_slot_ask(GpuSlot *slot, CellRun *run, WorkerAction action, GpuSlotDone done, gpointer data);

/* The present worker times nothing more. */
void gpu_slot_end_timings(GpuSlot *slot);

/* Drops what the driver has compiled for the cell. */
void gpu_slot_forget(const GpuSlot *slot, const CellRun *run);

/* Runs a program whose images a worker has loaded. */
void gpu_slot_run(GpuSlot *slot, CellRun *run, GpuSlotDone done, gpointer data);

/* Ends the present worker, if there is one. */
void gpu_slot_retire(GpuSlot *slot);

/* In GB/s, from the first timing on. */
double gpu_slot_copy_bandwidth(const GpuSlot *slot);

/* Whether two jobs can share a worker. One toolkit's libraries must never serve another's kernels. */
gboolean gpu_slot_can_share(const RunJob *a, const RunJob *b);
