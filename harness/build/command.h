/* The nvcc and host compiler commands that build a unit. Lists are of the `words_new` kind. */
#pragma once

#include "matrix/unit.h"

/* Compiles one source for these targets to `object`, when run in the source's folder. */
GPtrArray *command_compile(const Unit *unit, const Source *source, const TargetSet *targets,
                           const char *object);
