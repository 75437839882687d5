/* What changed in a timed command or one of its kernels, apart from the time. */
#pragma once

#include "results/cell.h"

/* "45% of the whole; machine code, block 256 -> 32" for a kernel. For `(bench)`, the kernels that made most
 * of the difference. The caller frees it. */
char *bench_change_describe(const Cell *before, const Cell *after);
