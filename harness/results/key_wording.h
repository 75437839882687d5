/* The words that name and count cells. They are not escaped, and the caller frees them. */
#pragma once

#include "results/groups.h"

/* "CUDA 12.9.86, CUB 2.8.5" */
char *wording_axes(const Cell *cell, Axes axes);

/* The axes on which the cell has no default, such as the bundled CUB or no flags. */
Axes wording_stated_axes(const Cell *cell);

/* Tells the cell from every other. */
char *wording_name(const Cell *cell);

/* "on H100", or "as T4" */
char *wording_place(const Cell *cell);
/* The values that cells take on these axes, long lists cut short:
 * "a.cu, b.cu; CUDA 12.4.131; sm_75, sm_80". */
char *wording_scope(const GPtrArray *cells, Axes axes);

/* The same after their count: "2 cells: a.cu; sm_75, sm_80". */
char *wording_cells(const GPtrArray *cells, Axes axes);
/* "toolkit, cub" */
char *wording_axis_names(Axes axes);

/* "1 cell", "2 cells" */
char *wording_count(guint count, const char *noun);
