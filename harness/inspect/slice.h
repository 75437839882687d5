/* A slice is a copy of a binary that offers the driver one target alone. */
#pragma once

#include "cuda/fatbin.h"

/* Copies an ELF executable, shared object or object file, slicing its `.nv_fatbin` and `__nv_relfatbin`.
 * Returns how many fatbins held `target`, or -1 on error. The copy is executable. */
int slice_write(const char *binary, Target target, const char *slice, GError **error);

/* The fatbins in a binary's section that hold `target`, each sliced to it, as GBytes that are fit for
 * cuModuleLoadData. The binary may be sliced or not. Other fatbins are left out: nvcc's link step adds one
 * with no kernels and no PTX, which a driver may refuse though the program runs. With FATBIN_SECTION, the
 * list is empty for a program whose only code for `target` is relocatable. */
GPtrArray *slice_fatbins(const char *binary, const char *section, Target target, GError **error);
