/* Copies a project's files. No link in the copy leads to a file of the user's: what a link leads to outside
 * the project is copied too. */
#pragma once

#include "checkout/snapshot.h"

typedef struct {
    const char *top;     /* takes the place of the snapshot's */
    const char *outside; /* takes the place of /, for all else */
} CopyPlaces;

/* Neither folder may hold any of the files yet. */
gboolean copy_make(const Snapshot *snapshot, const CopyPlaces *places, GError **error);

/* For a copy that came without its outside files: copies those that this host has. */
gboolean copy_fetch_outside(const char *top, const CopyPlaces *places, guint64 limit, GError **error);

/* Whether a file in a copy is a binary that came with the project, and that the build did not make again. */
gboolean copy_is_untouched(const char *path);
