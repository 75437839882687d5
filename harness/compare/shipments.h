/* The part of a comparison of runs that rests on the files that a project's builds made. Those are compared
 * as two releases are, so what moves or changes in a build counts only by the GPUs and drivers that it costs.
 */
#pragma once

#include "compare/compare.h"
#include "document/document.h"
#include "document/tap_writer.h"

typedef struct Shipments Shipments;

/* Matches the builds among two sides' cells, on the axes that are not `ignored`, and adds what their files
 * lost and gained to the comparison. */
Shipments *shipments_compare(Comparison *comparison, const GPtrArray *before, const GPtrArray *after,
                             Axes ignored, const CompareOptions *options);
void shipments_free(Shipments *shipments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shipments, shipments_free)

/* The coarse key of a cell's unit on the later side: it follows a source that moved and a toolkit that
 * changed. */
Cell shipments_follow(const Shipments *shipments, const Cell *cell);
/* Whether the files answer for an earlier cell that has no counterpart. `unit` has what the later side built
 * of its source, and may be NULL. */
gboolean shipments_answer_for(const Shipments *shipments, const Cell *before, const GPtrArray *unit);

/* These take `Comparison.shipped`. */
void shipments_add_section(Block *page, const GPtrArray *shipped);
void shipments_write_tap(TapWriter *tap, const GPtrArray *shipped);
json_t *shipments_to_json(const GPtrArray *shipped);
/* "GPUs lost: 7.5 (Turing)", or NULL if nothing fails. The caller frees it. */
char *shipments_describe_failures(const GPtrArray *shipped);
