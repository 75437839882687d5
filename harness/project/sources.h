/* The cells of the sources that a project's build gave to nvcc, from the log of its calls. */
#pragma once

#include "project/build_tree.h"
#include "wrapper/calls.h"

typedef struct {
    GArray *calls;              /* LoggedCall */
    GArray *cells;              /* Cell, with the toolchain's key and the project's own paths */
    OtherToolkit other_toolkit; /* the first that the build reached, through any tool */
    const char *other_cxx;      /* a host compiler that calls named in place of the toolchain's, or NULL */
} ProjectSources;

/* After a build that has ended. A compiler that failed for want of memory or disk is STATUS_ENVIRONMENT. */
ProjectSources *project_sources_new(const BuildTree *tree, const Toolchain *toolchain, GError **error);
/* The calls that had ended when a build was stopped. */
ProjectSources *project_sources_so_far(const BuildTree *tree, const Toolchain *toolchain);
/* The calls that have failed since the last such look at a build that is under way. */
ProjectSources *project_sources_new_failures(const BuildTree *tree, const Toolchain *toolchain);
void project_sources_free(ProjectSources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProjectSources, project_sources_free)

/* Ends the build's log with what nvcc compiled, and how many calls the cache answered. */
void project_sources_sum_up(const ProjectSources *sources, const BuildTree *tree, const char *log);

/* Sets `own_command` of the cells that failed. */
void project_sources_add_commands(const ProjectSources *sources, const BuildTree *tree,
                                  const Toolchain *toolchain, Host *host);

/* A list of CallUnit for the calls whose targets failed alone, under their cells' names. */
GPtrArray *project_sources_failed_units(const ProjectSources *sources, const BuildTree *tree,
                                        const Toolchain *toolchain, Host *host);
