/* Faults in how a build is set up, rather than in its code, that the tools' words identify. setup.def has a
 * row for each kind. */
#pragma once

#include "results/cell.h"

#define SETUP_SEEKS 3

/* In `seek` and the sentences, {1} and {2} stand for the pattern's groups. In the sentences, {nvcc}, {cmake}
 * and {torch} stand for the arch list that {1} was meant to be, in that dialect. */
typedef struct {
    Cause cause;
    const char *pattern;
    const char *seek[SETUP_SEEKS]; /* patterns for the build script's line at fault, the surest first */
    const char *why;               /* in place of the cause's summary; may be NULL */
    const char *fix;
    const char *cmake;     /* the fix for a CMake project, if that differs */
    int removed;           /* if set, the row holds from this toolkit on, which removed {1} */
    gboolean of_configure; /* it holds only where a project does not configure */
    gboolean of_run;       /* it also holds where a program does not run */
} SetupRule;

typedef struct {
    const SetupRule *rule; /* NULL if none fits */
    const char *groups[2]; /* interned; "" if absent */
} Setup;

/* From the diagnostic of a cell that failed, whatever its toolkit. */
Setup setup_find(const Cell *cell);
/* The rule, if it holds for the cell's toolkit; or NULL. */
const SetupRule *setup_rule(const Setup *setup, const Cell *cell);

/* One of the rule's texts, filled in. The caller frees these. */
char *setup_sentence(const Setup *setup, const char *text);
char *setup_seek(const Setup *setup, const char *pattern);

/* The cell's target if the toolkit refuses it, or else the real arch that nvcc refuses in the diagnostic, or
 * TARGET_HOST. */
Target setup_refused_target(const Cell *cell);
