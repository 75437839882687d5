/* What `explain` says of one failing cell. Each function adds lines to a list of words, or none.
 * `kin` holds all the cells of its kernel, in key order. */
#pragma once

#include "results/cell.h"

void explain_cause(GPtrArray *lines, const Cell *cell, const GPtrArray *kin);
void explain_fix(GPtrArray *lines, const Cell *cell, const GPtrArray *kin);
void explain_nearest(GPtrArray *lines, const Cell *cell, const GPtrArray *kin);
/* The `#if` under which the failing code works, as far as the run shows. */
void explain_guard(GPtrArray *lines, const Cell *cell, const GPtrArray *kin);

/* Whether `other` gets past the stage at which `cell` fails. */
gboolean explain_works(const Cell *cell, const Cell *other);
