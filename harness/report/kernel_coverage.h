/* Which kernels the programs and tests launched on each GPU, and which none did. */
#pragma once

#include <glib.h>

/* Adds sentences to a list of words; none unless there are tests, or some kernel was missed. */
void kernel_coverage_describe(const GPtrArray *cells, GPtrArray *sentences, gboolean brief);
