/* What two timed commands take for the same work, though one may have run for more rounds, or have its
 * kernels renamed, split, fused or launched in other shapes. */
#pragma once

#include "results/cell.h"

typedef struct {
    double before_ms, after_ms; /* 0 where there is none */
    double launches;            /* how many the later side makes for each of the earlier side's */
} Work;

/* For two `(bench)` cells, the work of one run of the earlier. For two of a kernel, that of one of the
 * earlier's launches. Time that it has taken over from other kernels of its loop does not count against it.
 */
Work same_work(const Cell *before, const Cell *after);

/* Whether they ran other tests or programs. Only the shapes that both launch are then compared. */
gboolean same_work_is_partial(const Cell *before, const Cell *after);

/* Whether the shapes that this leaves out may hold a slowdown: none is left in, or some are gone and the new
 * ones take longer, by `threshold` of the whole. */
gboolean same_work_may_hide(const Cell *before, const Cell *after, double threshold);

typedef struct {
    const char *kernel; /* as in the cells' key */
    Work work;          /* in one run of the earlier side */
} KernelWork;

/* For two `(bench)` cells: an array of KernelWork, those that differ most first. */
GArray *same_work_by_kernel(const Cell *before, const Cell *after);
