/* The commit that a checkout is at. Nothing here writes to the user's repository. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;   /* of the top folder; interned, as is the commit */
    const char *commit; /* NULL if there is none yet */
    gboolean edited;    /* a tracked file differs from it, or git would add code or scripts */
} Revision;

/* Of the repository that a folder is in. All 0 if it is in none, is ignored there, or git cannot tell. */
Revision revision_of(const char *folder);
