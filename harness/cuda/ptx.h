/* What PTX text says of its kernels. */
#pragma once

#include <glib.h>

typedef enum { PTX_BODY_WORKS, PTX_BODY_EMPTY, PTX_BODY_TRAPS } PtxBody;

/* Calls `visit` for each kernel, with its mangled name. A body that only fails an assertion, or prints and
 * traps, counts as trapping. */
void ptx_visit_kernels(const char *text, gsize size,
                       void (*visit)(const char *name, PtxBody body, gpointer data), gpointer data);
