/* The cells of one run, or of several merged. */
#pragma once

#include "base/error.h"
#include "results/cell.h"
#include "results/run.h"

typedef struct Results {
    GPtrArray *runs;      /* Run */
    GPtrArray *cells;     /* Cell, one for each key; in key order once finished */
    GPtrArray *missing;   /* strings: each shard or end record that is missing */
    GPtrArray *untried;   /* Cell, as in untried.h */
    GHashTable *by_key;   /* Cell to itself */
    struct Results *base; /* those of the commit that --against named, or NULL */
} Results;

Results *results_new(void);

/* Adds a copy, in place of any cell with its key. */
void results_add(Results *results, const Cell *cell);

/* Moves the cells of another run in. Where both have a key the worse cell stays, whichever came first. */
void results_merge(Results *results, Results *from);
/* Removes the cell as it was built, and all its runs. */
void results_retract(Results *results, const Cell *cell);
/* Sorts the cells, and works out final verdicts. A cell that was only built gives way to the
 * records of its runs. */
void results_finish(Results *results);

/* Whether no part is missing, and no cell was left untried. */
gboolean results_are_whole(const Results *results);

void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)
