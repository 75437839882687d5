/* Sums up launches by kernel and shape, in bounded memory. The caller holds a lock. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "cupti.h"

/* False if there is no room for it. */
bool series_add(const KernelRecord *record);
/* A TIMER_SERIES line for each. */
void series_write(FILE *out);
