/* The terminal's dense grid: a character for each target, under a heading for each arch. */
#pragma once

#include "report/format.h"
#include "report/pivot.h"

/* `pivot` has targets for columns, and its rows are named by the axes `label`. Columns that do not fit the
 * report's width continue in a further band. */
void targets_write(const Report *report, const Pivot *pivot, Axes label);

extern const char targets_legend[];
