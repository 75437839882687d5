/* What every format says about the results as a whole. Lists hold sentences, not escaped. Nothing here
 * depends on how the run was split into shards. */
#pragma once

#include "results/results.h"

typedef struct {
    guint passed, passed_as, timed, not_timed, built, for_other_gpus, expected,
        unexpected;      /* each cell counts once */
    char *counts;        /* those, in words */
    char *partial;       /* says that cells were left untried, or NULL; it is also the first fact */
    GPtrArray *problems; /* what fails the run apart from its cells: a missing part, an unmet --require-gpu */
    GPtrArray *facts;    /* where cells ran, what did not run and why, and what was left out */
    gboolean brief;      /* long lists are cut to about a line */
} Summary;

/* `notes` adds the runs' own remarks to the facts. */
Summary *summary_new(const Results *results, gboolean notes, gboolean brief);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)
