/* The words that every format uses for cells. They are not escaped, and the caller frees them. */
#pragma once

#include "results/key_wording.h"

/* What happened, with its cause and how it stands to what was expected. */
char *wording_outcome(const Cell *cell);

/* The errors that a baseline does not have, or else the telling line of the diagnostic, or NULL. */
char *wording_evidence(const Cell *cell);

/* The throughput in the unit that suits the kernel best, which is not to be freed; 0 if it has none. */
double wording_rate(const Timing *timing, const char **unit);

/* "412.3 µs" */
char *wording_time(double ms);
/* "45%", "0.3%" */
char *wording_share(double share);
/* "256" for a grid or block of "256x1x1". */
char *wording_dimensions(const char *dimensions);

/* "12.3 MB" */
char *wording_size(guint64 bytes);
