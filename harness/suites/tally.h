/* How far a test command has come, from what its runner prints. It is only for showing progress. */
#pragma once

#include <glib.h>

typedef struct {
    guint done, total; /* 0 if not known */
    gboolean numbered; /* the runner counts its tests itself, so what they print is not looked at */
    gsize read;        /* bytes of the log */
} Tally;

/* Reads what the log has gained. `env` is the command's. */
void tally_update(Tally *tally, const char *log, char *const *env);
