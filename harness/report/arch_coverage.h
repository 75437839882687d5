/* Which GPUs an arch list covers, by product name. */
#pragma once

#include <stdio.h>

#include "cuda/target.h"

/* A table with a row for each GPU that has a name or that a target names, and one for future GPUs. */
void arch_coverage_write(const TargetSet *targets, FILE *out, gboolean colour);
