/* Builds units, all in one pool, and gives every cell its own outcome. */
#pragma once

#include "build/job.h"
#include "matrix/headers.h"

typedef struct {
    guint jobs;        /* the pool's slots */
    gboolean isolate;  /* a plain nvcc call for each cell, and no cache */
    gboolean binaries; /* the caller will use them */
    double timeout;    /* seconds for one step */
    guint64 cache_limit;
    const char *folder; /* private to this run; binaries stay in it after the engine is freed */
    Headers *headers;   /* the selection's */
    const GPtrArray *relocatable_files; /* the selection's */
    /* Called with each cell once its unit is built. */
    void (*finished)(const Unit *unit, const Built *built, gpointer data);
    /* The rest may be NULL or 0. */
    /* Called with a cell whose outcome is final while its unit is not yet built. */
    void (*foreseen)(const Unit *unit, const Built *built, gpointer data);
    /* Whether this failure is to end the run, so that it is worth finding its line of source first. */
    gboolean (*decides)(const Cell *cell, gpointer data);
    /* Whether the caller has the cell from an earlier sitting. Others go first. */
    gboolean (*has)(const Cell *cell, gpointer data);
    /* By `g_get_monotonic_time`. While the units do not seem to fit before it, probes take their place. */
    gint64 deadline;
    int gpu_arch; /* of a GPU that is to run what they build */
    gpointer data;
} EngineOptions;

typedef struct Engine Engine;

/* `units` is a list of Unit, which must outlive the engine. */
Engine *engine_new(Pool *pool, Host *host, const GPtrArray *units, const EngineOptions *options,
                   GError **error);
/* Only once the pool has stopped. */
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/* Starts units while the pool has room for them. Call it on every tick of the pool. */
void engine_feed(Engine *engine);

/* Once the pool has stopped early: gives `finished` each cell that it foresaw, and `left` each of the rest.
 */
void engine_flush(Engine *engine, void (*left)(const Cell *cell, gpointer data));

/* How many cells it has foreseen, and not yet finished. */
guint engine_foreseen(const Engine *engine);

/* The share of the work that is done, from 0 to 1, leaving out units that were answered at once. */
double engine_progress(const Engine *engine);
