/* Whether the shards among some runs make one whole. */
#pragma once

#include "results/results.h"

/* Adds the absent shards to `missing`. Shards of different selections are STATUS_INPUT. `paths` names the
 * file of each run. */
gboolean shards_check(Results *results, const GPtrArray *paths, GError **error);
