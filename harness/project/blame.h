/* Traces a build's faults, and the archs that it built, to the lines of its scripts. */
#pragma once

#include "project/build_verdict.h"

/* Sets `script` in `(build)` and in the sources' cells that failed. Warns in `(build)` of an arch list that
 * has no effect or depends on this host. */
void blame_scripts(const FinishedBuild *build, Cell *cell);
