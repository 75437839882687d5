/* Folds the rows or columns of a support table into ranges, such as sm_75–89, where they say the same. */
#pragma once

#include "results/groups.h"

typedef struct {
    GArray *lines; /* guint: indices into the groups, in order */
    char *label;
} Range;

/* The ranges of `groups`, which are by `axis`, in the order to show them. `contents` has a string for each
 * group, equal for those that say the same. An `a` or `f` target that says the same as its plain one is left
 * out. A range of targets may have gaps, as in sm_75–87, 89. */
GPtrArray *ranges_new(const Groups *groups, Axis axis, const GPtrArray *contents);

guint range_line(const Range *range, guint i);
