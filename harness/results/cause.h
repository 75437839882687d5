/* Why a cell failed. */
#pragma once

#include "results/cell.h"

/* From the cell alone. CAUSE_NONE unless it failed. */
Cause cause_provisional(const Cell *cell);

/* Sets every cell's cause, from the cell and its neighbours. `cells` is in key order. */
void causes_assign(GPtrArray *cells);

/* A clause in plain words, with no full stop: "the toolkit no longer builds this target". */
const char *cause_summary(Cause cause);
