/* What nvcc builds for when its flags leave that to it. */
#pragma once

#include "host/host.h"

/* Its cubin and PTX are built when no flag names an arch. For an unknown release, it is the lowest. */
Target unnamed_default_arch(const Toolkit *toolkit);

/* Completes a list that was read from nvcc's flags: `native` is a cubin for each GPU and no PTX, and without
 * a GPU or a flag nvcc falls to its default. `usual` is that arch in release `cuda`, or TARGET_HOST if it is
 * not known, which is then an error. `driver` is NULL for none. */
gboolean unnamed_archs_add(ArchList *list, const Driver *driver, int cuda, Target usual, GError **error);
