/* Keeps a private copy in step with its project. The copy also holds what earlier builds made, so the job is
 * to leave nothing there that a build system would wrongly take for up to date. */
#pragma once

#include "project/snapshot.h"

typedef struct Copy Copy;

/* Compares the snapshot, which must outlive it, with the copy in `tree`. The file `index` lists that copy. */
Copy *copy_new(const Snapshot *snapshot, const char *tree, const char *index);
void copy_free(Copy *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copy, copy_free)

/* Whether earlier builds can be built on. They cannot once a source has gone, or a change has come to a build
 * script, a prebuilt library or one of `settings`, a set of paths in the tree that counts for all but code:
 * make would not notice. */
gboolean copy_is_reusable(const Copy *copy, GHashTable *settings);

/* Removes the copy, so that the update starts from nothing. */
void copy_clear(Copy *copy);

/* Copies what has changed. There is no index until it is written again, so an update that is cut short leads
 * to a fresh copy. */
gboolean copy_update(Copy *copy, GError **error);
gboolean copy_write_index(const Copy *copy, GError **error);

/* The set of the last parts of the names that are new in the project. The caller frees it. */
GHashTable *copy_new_names(const Copy *copy);
