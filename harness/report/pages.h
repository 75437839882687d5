/* The documents about a run. Each page is a list of parts, and a part adds its blocks or nothing. */
#pragma once

#include "document/document.h"
#include "report/format.h"

/* The caller frees these. */
Block *page_of_run(const Report *report);     /* for a terminal */
Block *page_of_support(const Report *report); /* for a README or a job summary */
Block *page_of_html_header(const Report *report);
Block *page_by_gpu(const Report *report);

/* A grid of marks for each toolchain or kernel, and their legend. */
void part_grids(Block *page, const Report *report);
/* Each kernel's fastest and slowest build on each GPU. */
void part_timings(Block *page, const Report *report);
/* The kernels of timed commands on each GPU, with a column for each side, and their plots. */
void part_benches(Block *page, const Report *report);
/* Words in place of marks, with like rows and columns folded into ranges; its legend; and notes on causes. */
void part_support_table(Block *page, const Report *report);
/* What a support table stands on: what its entries share and fold, the drivers, and each target's GPUs. */
void part_support_scope(Block *page, const Report *report);
/* A project's answer: its GPUs by its toolchains. */
void part_overview(Block *page, const Report *report);
/* What fails the run apart from its cells, and that it is partial. */
void part_alerts(Block *page, const Report *report);
