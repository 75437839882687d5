/* Kernels that build and load for a target, and yet can do less there than for another. */
#pragma once

#include "inspect/kernels.h"
#include "results/cell.h"

typedef enum { WEAK_EMPTY, WEAK_TRAPS, WEAK_BLOCK, WEAK_COUNT } Weakness;

typedef struct {
    const KernelFigures *kernel;
    Weakness weakness;
    Target other;            /* the first target for which it can do more */
    int block, larger_block; /* the most threads here and there, for WEAK_BLOCK */
} WeakKernel;

/* An array of those of the target at `index`. `kernels` has a list for each target of one source, or NULL. */
GArray *kernel_warnings_find(const TargetSet *targets, const KernelFigures *const *kernels, guint index);

/* A sentence for it, and for `others` of its template. The caller frees it. */
char *kernel_warning_describe(const WeakKernel *weak, guint others);

/* Adds those sentences to the cell's `warnings` and `kernel_warnings`. */
void kernel_warnings_add(const TargetSet *targets, const KernelFigures *const *kernels, guint index,
                         Cell *cell);
