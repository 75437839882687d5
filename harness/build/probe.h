/* A probe is a unit cut down to a few archs. Its cells are the unit's own, had sooner, and the cache keeps
 * its steps for the whole unit. */
#pragma once

#include "build/order.h"

/* Its commands are archproof's, even where the unit's are as written. It takes `targets`, and `unit_free`
 * frees it. The unit must outlive it. */
Unit *probe_new(const Unit *unit, TargetSet *targets);

/* Callers free the sets below, which leave out the targets in `had`, and may be empty. */

/* The arch with the fewest probes so far, which `counts` holds by a target's name; the ends win a tie. With
 * it goes the arch that a GPU of `gpu_arch` loads, unless that is 0. */
TargetSet *probe_rare_arch(const Unit *unit, const TargetSet *had, GHashTable *counts, int gpu_arch);

/* The lowest and the highest arch. */
TargetSet *probe_ends(const Unit *unit, const TargetSet *had);
