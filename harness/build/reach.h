/* What a unit's sources include, found without a compiler. It is only good for guesses: conditions are
 * ignored, and a file is followed once, with the include folders of the first unit that leads to it. */
#pragma once

#include "matrix/headers.h"

typedef struct {
    GPtrArray *headers;     /* a token for each file that it reaches, outside the toolchain */
    guint64 bytes;          /* of those files */
    guint multipliers;      /* their templates and unrolled loops, which make much code of little text */
    gboolean defines;       /* they have macros, which may do the same */
    double library_seconds; /* of one arch's compile with the dearest of CUDA's headers that they include */
    Digest content;
} Reach;

typedef struct Reaches Reaches;

Reaches *reaches_new(Headers *headers);
void reaches_free(Reaches *reaches);

/* The table owns the result, which is the same for all units with the same files. */
const Reach *reaches_get(Reaches *reaches, const Unit *unit);
