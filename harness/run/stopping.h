/* When a measurement has enough samples, and what they come to. Pure. */
#pragma once

#include "results/cell.h"

#define SAMPLES_LIMIT 1000

/* Launch times in milliseconds, in ascending order. Start from all zeros. */
typedef struct {
    double ms[SAMPLES_LIMIT];
    int count;
} Samples;

void samples_add(Samples *samples, double ms);

/* Whether the median is known well enough, or `spent_ms` of wall time is all that it is worth. */
gboolean samples_suffice(const Samples *samples, double spent_ms);

/* The median of at least one sample, its interval and the count. */
Timing samples_summarise(const Samples *samples);

/* One timing from those of separate processes, which it reorders: the middle one, with their spread. */
Timing timings_combine(Timing *timings, int count);
