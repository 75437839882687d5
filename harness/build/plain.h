/* Compiles with one plain call for each target: the reference for the fast path, and what it falls back to.
 */
#pragma once

#include "build/job.h"

/* Fills in the product. */
void plain_compile(Job *job, guint source, Target target);
