/* A manifest answers an unchanged unit without starting a tool, wherever its sources now lie: it holds the
 * unit's cells, and what they rest on. */
#pragma once

#include "build/job.h"

/* The same for units that differ only in their CUB. */
Digest manifest_family(const Unit *unit);

/* TRUE if `job->built` is now filled in. Without `binaries`, they are left in the cache. */
gboolean manifest_restore(Job *job, gboolean binaries);

/* Does nothing for a job whose result might not repeat. */
void manifest_store(Job *job);
