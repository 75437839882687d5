/* Loads two large results files for a comparison that shows only changes. It takes them a part at a time, and
 * keeps only the kernels that it has something to say of, so its memory follows the changes. */
#pragma once

#include "compare/compare.h"

/* Files are split into parts of about this many bytes. */
#define THINNING_PART_BYTES (1 << 20)

/* Sets both `sides`, as `causes_load` would, and counts what it leaves out in the options' `alike`. */
gboolean thinning_load(char *const paths[2], goffset part_bytes, CompareOptions *options, Results *sides[2],
                       GError **error);
