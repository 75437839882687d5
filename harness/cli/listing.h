/* The ways in which `list` prints cells. */
#pragma once

#include "matrix/unit.h"

/* The cells of one kernel or source under one toolchain. */
typedef struct {
    const Unit *unit;  /* NULL for a bundle's */
    guint index;       /* among the unit's rows */
    const Cell *model; /* a bundle's: one of its cells */
    TargetSet *targets;
} ListingRow;

typedef struct {
    GArray *rows;
    guint units, toolchains, entries_left_out;
    const char *digest; /* may be NULL */
    gboolean commands;
    guint shards; /* of a GitHub matrix; 0 is one for each toolchain */
} Listing;

void listing_init(Listing *listing);
void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

void listing_print_table(const Listing *listing);
void listing_print_json(const Listing *listing);
void listing_print_github_matrix(const Listing *listing);
