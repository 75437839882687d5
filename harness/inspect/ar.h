/* The members of a static library. libelf reads them too, but takes one that is cut short for a shorter one.
 */
#pragma once

#include "cuda/span.h"

typedef struct {
    gsize next; /* where the next header starts, or the one that is damaged */
    Span long_names;
    const char *name; /* interned */
    Span content;
} ArMember;

/* Steps from a zeroed `member` to each in turn, without the index and the table of names. FALSE at the end,
 * and at damage, which leaves `next` inside the file. */
gboolean ar_next(Span file, ArMember *member);
