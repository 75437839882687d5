/* What changed from one cell to its counterpart. */
#pragma once

#include "compare/kernel_changes.h"
#include "compare/timing_change.h"
#include "results/cell.h"

typedef enum { SUPPORT_SAME, SUPPORT_LOST, SUPPORT_GAINED, SUPPORT_NEW_FAILURE, SUPPORT_REMOVED } Support;

/* A cell and its counterpart. Either may be absent. */
typedef struct {
    const Cell *before, *after;
    gboolean both_passed; /* on one GPU model, so that their times compare */
    const char *value;    /* with `across`, the value that the base is compared with */
    Support support;
    Shift shift;
    guint worse;    /* the Worse bits that count */
    gboolean fails; /* it is worse, and the gate covers its GPU */
} Pair;

/* The level of evidence of one side. A cell that is NULL, or that the toolkit refuses, is one that fails. */
Evidence pair_level(const Cell *cell);
/* Sets all but `value` and `fails`. With `stopped`, one got less far only because its run was cut short.
 * `fail_on` has Worse bits. */
Pair pair_judge(const Cell *before, const Cell *after, gboolean stopped, double threshold, guint fail_on);

gboolean pair_is_worse(const Pair *pair);
/* Whether both cells fail, the later one unexpectedly and in no new way. */
gboolean pair_fails_on_both(const Pair *pair);
/* Whether the later cell failed in doubt, unaccepted, and the earlier one neither did so nor failed. */
gboolean pair_is_newly_in_doubt(const Pair *pair);
/* Where both cells fail, the `errors` that only the later one has. */
TextList pair_new_errors(const Pair *pair);
/* Whether one compiler built both cells for one target, so that a change in machine code means something. */
gboolean pair_code_compares(const Pair *pair);
/* An array of KernelChange. */
GArray *pair_kernel_changes(const Pair *pair);
