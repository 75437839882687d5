/* One toolchain's build of a project, in a fresh copy: from its command to its cells and its tests. */
#pragma once

#include "build/bundle.h"
#include "matrix/selection.h"
#include "pipeline/logs.h"
#include "pipeline/project_folder.h"

/* What the builds of all toolchains share. */
typedef struct {
    const Session *session;
    const Selection *selection;
    ProjectFolder folder;
    BundleWriter *bundle; /* may be NULL */
    LockedFolder *ccache; /* may be NULL */
    Logs *logs;
    const char *test_inputs; /* a digest of all its files; NULL where no test can run or has */
} ProjectContext;

typedef struct ProjectBuild ProjectBuild;

/* The unit's `(build)` or `(test)`, as built. */
Cell project_cell(const Unit *unit, CellKind kind);

/* Makes the copy, once no other run is using its folder. */
ProjectBuild *project_build_new(const ProjectContext *context, const Unit *unit, GError **error);
void project_build_free(ProjectBuild *build);

/* Starts its command in the session's pool, whose tick must then call `project_build_tick`. */
void project_build_start(ProjectBuild *build, guint jobs);
void project_build_tick(const ProjectBuild *build);
/* The CUDA files that it has compiled so far. `expected` gets the last run's count, or 0 if that is no guide.
 */
guint project_build_count_files(const ProjectBuild *build, guint *expected);

/* Once the command has ended: records its cells, and runs its tests. */
gboolean project_build_finish(ProjectBuild *build, GError **error);
/* Once the run has stopped: unless it was finished, records what its calls have shown. */
gboolean project_build_abandon(const ProjectBuild *build, GError **error);
