/* Fatbins: the containers that hold a binary's device images. */
#pragma once

#include "cuda/target.h"

/* Edits the containers in a `.nv_fatbin` or `__nv_relfatbin` section in place, so that each one that holds
 * `target` holds nothing else. Returns how many held it, or -1 if the section is damaged. */
int fatbin_slice(guint8 *section, gsize size, Target target, GError **error);
