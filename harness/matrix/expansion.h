/* Multiplies subjects by axes, less `exclude` and plus `include`. */
#pragma once

#include "matrix/resolver.h"

/* Fills the selection's units, one subject each and in the subjects' order, and its rules. */
gboolean expansion_run(const Matrix *matrix, const GPtrArray *subjects, Resolver *resolver,
                       Selection *selection, GError **error);
