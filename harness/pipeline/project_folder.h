/* A project as it is when the run starts: which files belong to it, and whether it can be built. */
#pragma once

#include "checkout/snapshot.h"
#include "matrix/selection.h"
#include "session/session.h"

typedef struct {
    const Project *project; /* in any one of its configurations */
    Snapshot *snapshot; /* NULL if it has no folder, as for tests of what is installed; the caller frees it */
    TextList own_paths; /* see BuildTree */
} ProjectFolder;

/* `unit` is one of its units. Adds the project to the run's digest, and keeps the session's results out of
 * the project. */
gboolean project_folder_read(ProjectFolder *folder, const Unit *unit, const Selection *selection,
                             Session *session, Run *run, GError **error);
