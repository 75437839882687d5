/* Whether two timings differ by more than chance. */
#pragma once

#include "results/cell.h"

typedef enum { SPEED_UNTIMED, SPEED_SAME, SPEED_SLOWER, SPEED_FASTER } Speed;

typedef struct {
    Speed speed;
    double change; /* in time: 0.07 is 7% slower */
    double margin; /* what noise between processes could make of no change, on the same scale */
    double before_ms, after_ms;
    gboolean clear; /* more processes would not change `speed` */
} Shift;

/* `threshold` is on that scale too. */
Shift shift_of_timings(const Timing *before, const Timing *after, double threshold);

/* The same for any two cells. Those of a timed command are judged by the time of the same work. */
Shift shift_of_cells(const Cell *before, const Cell *after, double threshold);
