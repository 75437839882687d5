/* Timings in brief, for the terminal: each kernel's fastest and slowest build on each GPU. */
#pragma once

#include "report/format.h"

/* Writes nothing if no cell was timed. */
void timings_write(const Report *report);
