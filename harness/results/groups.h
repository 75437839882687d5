/* Sorts cells into groups. Lists of cells borrow them, and keep their order. */
#pragma once

#include "results/cell.h"

gboolean axes_agree(Axes axes, const Cell *a, const Cell *b);
/* Whether a cell has the toolchain of a project's `(build)` or `(test)`. */
gboolean cell_shares_build(const Cell *cell, const Cell *whole);
/* The axes that take more than one value. Having no GPU is not a value. */
Axes axes_varying(const GPtrArray *cells);

/* Lists of cells, none of them empty. */
typedef GPtrArray Groups;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, g_ptr_array_unref)
const Cell *groups_first(const Groups *groups, guint group);

/* A group for each combination of values on these axes, in the axes' order. */
Groups *groups_by_axes(const GPtrArray *cells, Axes axes);

/* A group for each string that `key` returns, in order of appearance. NULL leaves the cell out. */
Groups *groups_by_key(const GPtrArray *cells, char *(*key)(const Cell *cell));
