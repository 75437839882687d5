/* The timings of a command's kernels, for people. pages.h has the part of a run's report. */
#pragma once

#include "document/document.h"
#include "results/cell.h"

/* The most plots on a page. */
#define BENCH_PLOTS 24

/* Plots one kernel, or the whole, on several sides. The first is the base. */
void bench_plot(Block *parent, const GPtrArray *cells, const GPtrArray *labels);

/* For an array of pointers to Cell: the whole, and then the kernels by their share. */
int bench_compare_shares(gconstpointer a, gconstpointer b);
