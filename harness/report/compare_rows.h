/* The words for a comparison, which all of its formats share. The caller frees the strings. */
#pragma once

#include "report/grid.h"
#include "results/compare.h"

typedef enum {
    SECTION_LOST,
    SECTION_SLOWER,
    SECTION_FASTER,
    SECTION_GAINED,
    SECTION_FIGURES,
    SECTION_COUNT
} Section;

const char *section_title(Section section);

/* A table of the section's pairs, or NULL if it has none. Rows past `limit` are only counted. */
Grid *section_grid(Section section, const Comparison *comparison, guint limit);

/* The cell that names a pair: the later one, with the GPU and the compared value filled in. */
Cell pair_subject(const Comparison *comparison, const Pair *pair);
/* "passed -> build-failed (api-removed)", "6.39 ms, +8.9% ± 0.5%"; "" if there is nothing to tell. */
char *pair_describe(const Comparison *comparison, const Pair *pair);

/* One line with the verdict and the counts. */
char *comparison_summary(const Comparison *comparison);
