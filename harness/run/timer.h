/* Runs a command under the library of shim/timer/, and reads what its processes launched. */
#pragma once

#include <glib.h>

/* The launches of one kernel in one shape, in one process. */
typedef struct {
    const char *name;         /* mangled; this and the next two are interned */
    const char *grid, *block; /* as in Shape */
    int shared_bytes, registers;
    double launches, warm_up, tuning; /* the work, and what is left out of it */
    double mean_ms, median_ms;        /* of the work */
    double first, last;               /* places among all launches of the run */
} Series;

/* One run of a command. */
typedef struct {
    GArray *series;           /* Series */
    double unfinished;        /* launches that had not ended when their process did */
    char *problem;            /* a clause on why the run cannot be used, and what to do; or NULL */
    gboolean caused_by_timer; /* that problem may be why the command failed */
} TimedRun;

/* Writes the library into a folder. The caller frees its path. */
char *timer_install(const char *folder, GError **error);

typedef struct {
    const char *library;
    const char *cuptis;  /* with ':' between */
    const char *records; /* an empty folder */
    const char *cubins;  /* a folder for the code that is loaded, or NULL */
} TimerSpec;

/* Takes an environment, and returns it with the timer. */
GStrv timer_environment(const TimerSpec *spec, GStrv env);

TimedRun *timer_read(const char *records);
void timed_run_free(TimedRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimedRun, timed_run_free)
