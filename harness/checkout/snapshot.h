/* The files that belong to a user's project now: those that a clean checkout of its working tree would have.
 */
#pragma once

#include <sys/stat.h>

#include "base/hash.h"
#include "base/text.h"

typedef struct {
    char *path; /* absolute */
    struct stat info;
    gboolean is_repository; /* a folder with a .git, which is not listed */
} ProjectFile;

typedef struct {
    const char *folder; /* absolute, with links resolved */
    TextList copies;    /* globs from `folder`, for files to take in any case */
    TextList skipped;   /* absolute paths that are archproof's own */
    guint64 limit;      /* bytes */
} SnapshotSpec;

typedef struct {
    char *top;             /* the folder, or the repository around it */
    GPtrArray *files;      /* ProjectFile: `top` first, and each folder before what it holds */
    GPtrArray *unreadable; /* paths */
    gboolean is_public;    /* every user may read them all */
} Snapshot;

/* Also lists the user's files that links lead to, outside `top`. Passing the limit is STATUS_INPUT. */
Snapshot *snapshot_new(const SnapshotSpec *spec, GError **error);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* The user's files at a path outside a project, and those that their links lead to. */
Snapshot *snapshot_of_path(const char *path, const char *top, guint64 limit, GError **error);

/* Where a link leads, even if nothing is there. The caller frees it. */
char *snapshot_link_target(const char *link);

/* Whether a path outside the project is the user's own, rather than the system's or another user's. */
gboolean snapshot_is_users(const char *path);

/* Whether a file, named from the top, is code or a script, and in no folder that a tool made. */
gboolean snapshot_is_code(const char *top, const char *name);

/* Of the code and scripts alone, since logs and results may be written beside them. */
Digest snapshot_code_digest(const Snapshot *snapshot);
/* Of all files but this run's own output. */
Digest snapshot_whole_digest(const Snapshot *snapshot, const char *results);

/* Whether the file is the results file, or where standard output or error goes. */
gboolean snapshot_is_own_output(const struct stat *file, const char *results);
