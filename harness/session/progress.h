/* How far a phase of a run has come, and when and how to say so. */
#pragma once

#include <glib.h>

typedef struct {
    const char *phase; /* such as "building" or "testing" */
    guint done, total;
    guint unexpected;    /* in all phases so far */
    double share;        /* of this phase's time, from 0 to 1 */
    const char *counted; /* what `done` and `total` count: "cells" */
    gint64 deadline;     /* of the budget, by `g_get_monotonic_time`; G_MAXINT64 if there is none */
    const char *detail;  /* in place of those counts, or NULL */
} Progress;

/* What has been said. It starts as zeros, and its strings are interned. */
typedef struct {
    const char *phase;
    double share;
    gint64 began, phase_began, said_at;
    GHashTable *said; /* a set of the lines in a log, without their estimates */
} ProgressLines;
void progress_lines_clear(ProgressLines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgressLines, progress_lines_clear)

/* The line to show at that monotonic time, or NULL if none is due. A log, which is not `live`, gets each line
 * once, and fewer as the run grows longer. The caller frees it. */
char *progress_next_line(ProgressLines *lines, const Progress *progress, gint64 now, gboolean live);
