/* In a worker: times one launch, from a cold L2 cache and without the host's share. */
#pragma once

#include "run/context.h"

/* Work to time. A function that returns FALSE has ended the attempt. */
typedef struct {
    gboolean (*reset)(gpointer data); /* may be NULL */
    gboolean (*launch)(gpointer data);
    gpointer data;
    gboolean synchronises;
} Work;

typedef struct {
    double ms, clock_mhz;
    gboolean throttled;
    gboolean stalled; /* the work waited for the held stream, so `ms` means nothing */
} Lap;

/* Loads the stopwatch's own kernels, and with them the driver's JIT compiler. */
CuResult stopwatch_load(void);

/* FALSE ends the attempt. */
gboolean stopwatch_lap(Context *context, const Work *work, Lap *lap, Attempt *attempt);
