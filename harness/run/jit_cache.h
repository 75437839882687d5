/* What the driver compiles for a cell's check, kept for its timing. A check measures the compiling, so it
 * must never find another cell's work, even on the same PTX. So each cell has a folder of its own, which is
 * moved to the worker's CUDA_CACHE_PATH for the length of a try. The driver opens its files by that path
 * every time. Where a move fails, the driver just compiles again. */
#pragma once

#include <glib.h>

/* `in_use` is the worker's CUDA_CACHE_PATH, and `number` the CellRun's. */
void jit_cache_put_in(const char *in_use, guint number);
void jit_cache_take_out(const char *in_use, guint number);

/* Drops what is kept for the cell. */
void jit_cache_forget(const char *in_use, guint number);
