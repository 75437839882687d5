/* The commits of a checkout. Nothing here writes to the user's repository. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;   /* of the top folder; interned, as is the commit */
    const char *commit; /* NULL if there is none yet */
    gboolean edited;    /* a tracked file differs from it, or git would add code or scripts */
} Revision;

/* Of the repository that a folder is in. All 0 if it is in none, is ignored there, or git cannot tell. */
Revision revision_of(const char *folder);

/* The commit that `ref` names in the repository at `top`. `A...` names where A and HEAD part. If there is
 * none, the error says what to fetch. `*note` may get a sentence for the user. The caller frees both. */
char *revision_find(const char *top, const char *ref, char **note, GError **error);
gboolean revision_exists(const char *top, const char *commit);
/* A shell line that fetches a commit or a branch. The caller frees it. */
char *revision_fetch_command(const char *top, const char *ref);
