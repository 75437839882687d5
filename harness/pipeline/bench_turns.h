/* The runs of one side on one platform, and the cells that they give. */
#pragma once

#include "pipeline/bench_side.h"

typedef struct {
    BenchSide *side;
    Platform platform;
    Cell cell; /* `(bench)`. It is `passed` until a run fails or cannot be used. */
    GStrv env;
    LockedFolder *caches;
    char *log;
    GPtrArray *runs;  /* TimedRun: those that count */
    guint taken;      /* runs, counted or not */
    GHashTable *code; /* see `bench_read_cubins`; NULL before the second run */
    GPtrArray *cells; /* what the runs came to at the last `turns_sum_up`, or NULL */
} Turns;

Turns *turns_new(BenchSide *side, const Platform *platform);
void turns_free(Turns *turns);

/* Takes back its `passed`, for the reason that this clause gives. */
void turns_give_up(Turns *turns, const char *why);

/* Comes before the first run. */
gboolean turns_prepare(Turns *turns, const Logs *logs, GError **error);

/* Runs the command once, in the pool of `session`. Its tree must be in place. The spec's folders are unused.
 */
gboolean turns_take(Turns *turns, const Session *session, TimerSpec timer, Progress progress, GError **error);

void turns_sum_up(Turns *turns);
