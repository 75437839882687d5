/* Pairs the cells of one side of a comparison with those of another, and judges each pair. */
#pragma once

#include "results/compare.h"
#include "results/groups.h"

typedef struct {
    Comparison *comparison; /* gets the pairs */
    const CompareOptions *options;
    Axes ignored;       /* those that need not match */
    GHashTable *units;  /* within a call: the later side's cells, by unit */
    GHashTable *paired; /* within a call: those of them that have found a counterpart */
} Pairing;

void pairing_add_sides(Pairing *pairing, const GPtrArray *before, const GPtrArray *after);

/* Whether the cell's target loads on a GPU of this arch. The target `host` suits them all. */
gboolean cell_suits(const Cell *cell, int arch);
