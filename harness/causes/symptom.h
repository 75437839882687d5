/* What a diagnostic says by itself, before other cells are asked. */
#pragma once

#include "causes/mentions.h"
#include "causes/setup.h"

/* A feature of device code that only some archs have. */
typedef struct {
    const char *pattern;
    const char *name;
    int first, end; /* the first arch that has it, and the first that no longer does or 0 */
} Feature;

/* What usually cures an error. */
typedef struct {
    Tools tools;
    const char *pattern;
    const char *flag;   /* to add, as a shell would read it; or NULL */
    const char *advice; /* NULL if adding the flag is the advice */
} Hint;

typedef struct {
    Tool tool;              /* that wrote the first error; 0 if there is none */
    Cause stated;           /* the text leaves no doubt; otherwise CAUSE_NONE */
    Cause suggested;        /* the best guess if no other cell tells more; may be CAUSE_NONE */
    int standard;           /* the C++ standard that brought what the first error is about, or 0 */
    gboolean about_api;     /* the first error is of the kind that a changed API gives */
    gboolean in_cccl;       /* the first error lies in a header of CUB, Thrust or libcu++ */
    const Feature *feature; /* the one that the first error is about, or NULL */
    const Hint *hint;       /* for the first error, or NULL */
    Mentions mentions;
    Setup setup;
} Symptom;

Symptom symptom_of_build(const Cell *cell);

/* From a build system's log. May be CAUSE_NONE. */
Cause symptom_of_configuring(const char *log);

/* Whether a line of a tool's output is a warning that foretells a failure: at the link, at a launch, or with
 * a later toolkit. */
gboolean symptom_is_serious_warning(const char *line);
/* Keeps the first few, and one for each place, since every pass and template repeats them. */
void symptom_add_serious_warnings(TextList *kept, TextList more);

/* From a cell's CUDA error, or what its program or the loader printed. May be CAUSE_NONE. */
Cause symptom_of_run(const Cell *cell);

gboolean feature_is_absent(const Feature *feature, int arch);
