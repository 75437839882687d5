/* A comparison's notes on what it could not compare. Those that keep it from passing also mark it incomplete.
 */
#pragma once

#include "compare/compare.h"

/* On what one side lacks. `name` starts a sentence. */
void notes_add_missing(Comparison *comparison, const Results *results, const char *name);
/* On timings, lists of kernels and doubts, once it has all its pairs. */
void notes_add_pairs(Comparison *comparison);
