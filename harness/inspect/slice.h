/* A slice is a copy of a binary that offers the driver one target alone. */
#pragma once

#include "cuda/target.h"

/* Copies an ELF executable, shared object or object file, slicing its `.nv_fatbin` and `__nv_relfatbin`.
 * Returns how many fatbins held `target`, or -1 on error. The copy is executable. */
int slice_write(const char *binary, Target target, const char *slice, GError **error);
