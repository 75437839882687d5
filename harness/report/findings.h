/* What the reader must look at: unexpected cells and warnings, those that are alike told once. */
#pragma once

#include "report/format.h"

typedef struct {
    const Cell *cell;     /* the first of them; NULL in a last finding that counts those left out */
    char *what;           /* "does not build (needs-arch)" */
    char *where;          /* "2 cells: scan.cu; sm_75, sm_80", or NULL */
    char *evidence;       /* the telling line of the diagnostic, or NULL */
    char *cause, *fix;    /* sentences, as `explain` has them; or NULL */
    const Script *script; /* the line of a build script that the fix is for, or NULL */
    const char *log;      /* of the first cell's command, or NULL */
    guint left_out;       /* in that last finding, how many */
} Finding;

GArray *findings_new(void);

/* Arrays of Finding, cut to a length that a person reads. Their texts are not escaped. */
GArray *findings_unexpected(const Report *report);
GArray *findings_warnings(const Report *report);
