/* What the runs of a timed command come to. */
#pragma once

#include "inspect/kernels.h"
#include "results/cell.h"
#include "run/timer.h"

/* Whether two runs launched the same kernels in the same shapes. */
gboolean timed_runs_agree(const TimedRun *a, const TimedRun *b);

/* A table from a kernel's mangled name to its KernelFigures, over all cubins in the folder that have it. */
GHashTable *bench_read_cubins(const char *folder, int arch);

/* A list of Cell with their workload: `whole` with its timing, and then one like it for each kernel. There is
 * at least one run, and at most SAMPLES_LIMIT. `code` is that table, or NULL. */
GPtrArray *bench_cells_new(const Cell *whole, TimedRun *const *runs, guint count, GHashTable *code);
