/* The files that a project's build made for its users, with as much of each as says where it loads. */
#pragma once

#include "inspect/binary.h"
#include "results/cell.h"

/* As the member `shipped` of a cell's record. Kernels and sizes are left to the sources' cells. */
void shipped_write(json_t *record, const GPtrArray *binaries);
gboolean shipped_read(const json_t *record, const GPtrArray **binaries, GError **error);

/* Whether the cell is a `(build)` whose files say where the project loads. */
gboolean shipped_is_known(const Cell *cell);
/* Whether --force-arch built any of the cells. The project does not ship those. */
gboolean shipped_any_forced(const GPtrArray *cells);
/* Whether the cell is of a source that this `(build)` compiled. */
gboolean shipped_has_source(const Cell *build, const Cell *cell);

/* Adds a sentence for each thing that these cells' builds leave unknown. `whose` is "the old run's" or "the".
 */
void shipped_note_unknown(GPtrArray *notes, const GPtrArray *cells, const char *whose);
