/* The cells of a project's whole build and of its tests. */
#pragma once

#include "project/shell.h"
#include "project/sources.h"

typedef struct {
    const Unit *unit;
    const Snapshot *snapshot;
    const BuildTree *tree;
    const char *command;
    const Shell *shell;
    const ProjectSources *sources;
    const GArray *source_cells;
    gboolean cxx_was_chosen; /* the user named the host compiler */
} FinishedBuild;

/* Judges `(build)`, which comes as built. It also fails where the command succeeded without doing as asked.
 */
void verdict_of_build(const FinishedBuild *build, Cell *cell);

/* Gives `whole`, which has its key, the test command's own outcome. Returns an array of Cell: the tests that
 * the command wrote to `junit`, a file or a folder, or else printed as TAP. `tree` may be NULL. */
GArray *verdict_of_tests(const Shell *shell, const char *junit, const BuildTree *tree, Cell *whole);
