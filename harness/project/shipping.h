/* Finds the files that a project's build made for its users, and inspects them. */
#pragma once

#include "project/sources.h"

/* After a build that succeeded: sets `shipped` of its `(build)`. `globs` are those of `ships`, and one that
 * matches no binary or package fails the cell. With none, the files are those that hold the code of the
 * build's own nvcc calls: its programs, libraries and bare images, and its objects if it linked nothing. */
void shipping_inspect(const BuildTree *tree, const ProjectSources *sources, TextList globs, Cell *build);
