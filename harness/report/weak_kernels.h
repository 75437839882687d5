/* Weighs the kernels that can do less for some target against what the runs launched. */
#pragma once

#include "causes/kernel_warnings.h"
#include "results/groups.h"

/* From the most pressing on. */
typedef enum {
    CONCERN_MET,      /* a run with that target's code launched it, and it is empty or traps there */
    CONCERN_LIKELY,   /* no run had that target's code, and another made a launch that would go wrong there */
    CONCERN_UNTESTED, /* no run's launches are known, or it is empty and no run launched it */
    CONCERN_NONE,     /* the runs kept clear of it */
    CONCERN_COUNT
} Concern;

typedef struct {
    const Cell *cell; /* of its source and target */
    WeakKernel weak;
    Concern concern;
    const Cell *run; /* that launched it, for the first two concerns */
    int threads;     /* the largest block of that run's launches; 0 if that is not known */
} WeighedKernel;

/* An array of WeighedKernel, for the cells that have `kernel_warnings`. */
GArray *weak_kernels_weigh(const GPtrArray *cells);
