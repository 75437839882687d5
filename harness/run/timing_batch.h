/* Times a batch of passed kernels. Noise inside one process understates noise between processes, so each
 * kernel is timed in several: the batch is gone through in passes. The first has the worker that checked it,
 * and each of the others a new one. */
#pragma once

#include "run/gpu_slot.h"

typedef struct TimingBatch TimingBatch;

/* `finished` takes each cell back when it is final. `idle` follows the last of a batch. */
TimingBatch *timing_batch_new(GpuSlot *slot, void (*finished)(CellRun *run, gpointer data),
                              void (*idle)(gpointer data), gpointer data);
void timing_batch_free(TimingBatch *batch);

/* Library work is timed once for each version of the libraries, whatever the target and the batch. */
void timing_batch_add(TimingBatch *batch, CellRun *run, gboolean library_work);

/* FALSE if the batch needed no worker and is already done, in which case `idle` is not called. */
gboolean timing_batch_run(TimingBatch *batch);
