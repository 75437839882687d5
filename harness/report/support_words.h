/* The words for what is known of a GPU, in every table that has a row for each. */
#pragma once

#include "document/table.h"
#include "results/gpu_support.h"

typedef struct {
    const char *word, *plural, *meaning;
    Style style;
} SupportLevel;
extern const SupportLevel support_levels[EVIDENCE_COUNT];

/* "ran (driver 525+)", or where kernels differ, "3 ran, 1 fails (JIT, driver 575+)". The brackets start with
 * `remark`, unless that is NULL. The text is interned. */
Phrase support_entry(const GpuSupport *support, const char *remark);

/* `facts_products`, to start a row. */
const char *support_products(int gpu);
