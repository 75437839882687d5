/* The order of a build. A fault is mostly shared by many cells, so unlike cells go first. */
#pragma once

#include "build/cost.h"

/* A unit's place in the order. */
typedef struct {
    const Unit *unit;
    Cost cost;
    /* NULL unless it is a scout: one of the first few, which between them take each toolkit, CUB, compiler,
     * standard, set of flags and the lowest and highest arch through the headers that many files share. These
     * are the targets that it is there for. */
    TargetSet *first;
} Turn;

/* Sorts a list of Turn: the scouts, then each file once, the cheap ones first and each with another
 * toolchain, then each file again. The caller frees each `first`. */
void order_turns(GPtrArray *turns, guint jobs);

/* Sorts the units of a project: the newest toolkit first, and then always the toolchain that is least like
 * any before it. */
void order_toolchains(GPtrArray *units);

/* The unit's targets that are expected to build. The caller frees it. */
TargetSet *order_viable_targets(const Unit *unit);

/* Adds those of the unit's targets that share a device pass with this one. */
void order_add_arch(TargetSet *targets, const Unit *unit, Target target);
