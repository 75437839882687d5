/* The words for a comparison, which all of its formats share. The caller frees what is not const. */
#pragma once

#include "compare/compare.h"

typedef enum {
    SECTION_LOST,
    SECTION_NEW_FAILURES,
    SECTION_WORSE,
    SECTION_SLOWER,
    SECTION_FASTER,
    SECTION_GAINED,
    SECTION_REMOVED,
    SECTION_KNOWN,
    SECTION_CODE,
    SECTION_FIGURES,
    SECTION_COUNT
} Section;

const char *section_title(Section section);

gboolean section_holds(Section section, const Pair *pair);

/* The cell that names a pair: the later one, with the GPU and the compared value filled in. */
Cell pair_subject(const Comparison *comparison, const Pair *pair);

/* The rows that a pair has in a section: for each, the columns after the target, joined by tabs. */
GPtrArray *section_describe(Section section, const Comparison *comparison, const Pair *pair);

/* "passed -> build-failed (api-removed)", "6.39 ms, +8.9% ± 0.5%"; "" if there is nothing to tell. */
char *pair_describe(const Comparison *comparison, const Pair *pair);

/* One line with the verdict and the counts. */
char *comparison_summary(const Comparison *comparison);
