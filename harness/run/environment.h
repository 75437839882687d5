/* The environment of the processes that run a job. */
#pragma once

#include "run/runner.h"

/* The user's, with the job's GPU and libraries, without what would change which image loads, and with the
 * driver's JIT cache in `jit_cache`, or off for NULL. The caller frees it. */
GStrv environment_for(const RunJob *job, const char *jit_cache);
