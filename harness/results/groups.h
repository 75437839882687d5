/* Sorts cells into groups. Lists of cells borrow them, and keep their order. */
#pragma once

#include "results/cell.h"

gboolean axes_agree(Axes axes, const Cell *a, const Cell *b);
/* Whether a cell has the toolchain of a project's `(build)` or `(test)`. */
gboolean cell_shares_build(const Cell *cell, const Cell *whole);
/* The axes that take more than one value. Having no GPU is not a value. */
Axes axes_varying(const GPtrArray *cells);

/* Whether host compilers tell any of the cells apart on `axes`. One that differs only with the toolkit does
 * not. */
gboolean axes_need_compiler(const GPtrArray *cells, Axes axes);

GPtrArray *cells_where(const GPtrArray *cells, gboolean (*test)(const Cell *cell));
/* Into key order. */
void cells_sort(GPtrArray *cells);

/* A hash table that owns its keys, which are those of cells. `free_value` may be NULL. */
GHashTable *keys_new(GDestroyNotify free_value);
/* Adds the cell's key to a set. TRUE if it is new. */
gboolean keys_add(GHashTable *keys, Cell cell);
/* In a table of GPtrArray: the one for the cell's key, which starts empty. */
GPtrArray *keys_list(GHashTable *keys, Cell cell);

/* Lists of cells, none of them empty. */
typedef GPtrArray Groups;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Groups, g_ptr_array_unref)
const Cell *groups_first(const Groups *groups, guint group);

/* A group for each combination of values on these axes, in the axes' order. */
Groups *groups_by_axes(const GPtrArray *cells, Axes axes);

/* A group for each string that `key` returns, in order of appearance. NULL leaves the cell out. */
Groups *groups_by_key(const GPtrArray *cells, char *(*key)(const Cell *cell));
