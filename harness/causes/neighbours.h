/* Where one kernel works, seen from a cell where it fails. */
#pragma once

#include "cuda/target.h"
#include "results/trials.h"

/* The direction to look in. The other axes stay as they are, and "works" means builds. */
typedef enum {
    LOOK_TARGET,
    LOOK_STD,
    LOOK_HOST_CXX,
    LOOK_CUB,
    LOOK_TOOLKIT_ALONE,
    LOOK_TOOLKIT,        /* with any host compiler and standard, whose defaults follow the toolkit */
    LOOK_TOOLKIT_WIDELY, /* and any target */
    LOOK_TARGET_PASSING, /* on the same GPU, where "works" means passes */
    LOOK_COUNT
} Look;

typedef struct {
    gboolean older, newer; /* whether it works with such a value */
    gboolean any;          /* also true of a value that is neither, as PTX is to its cubin */
} WorksWith;

typedef struct Neighbours Neighbours;

/* Borrows the cells of one kernel. */
Neighbours *neighbours_new(Cell *const *cells, guint count);
void neighbours_free(Neighbours *neighbours);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Neighbours, neighbours_free)

/* Constant time, after one pass over the cells for each direction. `trials`, which may be NULL, count as
 * cells. */
WorksWith neighbours_look(Neighbours *neighbours, const Cell *cell, const Trial *trials, Look look);

/* The CUB that a cell was built with, "bundled" resolved. NULL if unknown. */
const char *cell_cub_version(const Cell *cell);
/* Its C++ standard, as 17, whether the axis or a flag sets it. */
int cell_standard(const Cell *cell);
