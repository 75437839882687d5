/* Another commit of a checkout, in surroundings like its own. A folder of archproof's stands for `/`. It
 * holds that commit at the checkout's own path, and links to all else: what git ignores, and what lies
 * outside. So a relative path means the same on both sides. Nothing here writes to the user's repository. */
#pragma once

#include "checkout/snapshot.h"

typedef struct {
    char *root;
    char *original, *top; /* the user's checkout, and the commit's */
    GPtrArray *ignored;   /* paths in the user's checkout */
    GPtrArray *notes;     /* sentences on what it lacks */
} Mirror;

/* Checks the commit out under the empty folder `root`, with its submodules. If objects are missing, the error
 * says how to fetch them. */
Mirror *mirror_new(const char *root, const char *original, const char *commit, GError **error);
void mirror_free(Mirror *mirror);

/* Copies those files of the user's project that git ignores, which --copy has brought in. */
gboolean mirror_copy_ignored(const Mirror *mirror, const Snapshot *snapshot, GError **error);
/* Makes the links, last of all. `folder` is to be worked in, so it is no link. */
gboolean mirror_link(const Mirror *mirror, const char *folder, GError **error);

/* Whether this path, with links resolved, is a file of the user's checkout that commits can differ in. */
gboolean mirror_replaces(const Mirror *mirror, const char *path);
