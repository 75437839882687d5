/* What PTX text says of its kernels. */
#pragma once

#include "cuda/target.h"

typedef enum { PTX_BODY_WORKS, PTX_BODY_EMPTY, PTX_BODY_TRAPS } PtxBody;

/* Calls `visit` for each kernel, with its mangled name. A body that only fails an assertion, or prints and
 * traps, counts as trapping. */
void ptx_visit_kernels(const char *text, gsize size,
                       void (*visit)(const char *name, PtxBody body, gpointer data), gpointer data);

/* Reads the opening `.version` and `.target`; `isa` is 87 for 8.7. FALSE if the text is not PTX. */
gboolean ptx_read_header(const char *text, gsize size, Target *target, int *isa);

/* Whether every brace and bracket is closed, as it is not in most files that are cut short. */
gboolean ptx_is_balanced(const char *text, gsize size);
