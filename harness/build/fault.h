/* Tells a fault of the machine from a fault of the code, so that the first never becomes a verdict. */
#pragma once

#include "base/child.h"

/* What the machine did to a tool that failed, or NULL if nothing points at the machine. Not to be freed. */
const char *fault_of_machine(const ChildResult *result);

/* Whether a failed tool gave a diagnostic. One that did not must fail twice to be believed, and is never
 * cached. */
gboolean fault_is_diagnosed(const ChildResult *result);

/* Whether so little room is left that a tool's writes may have failed. */
gboolean fault_disk_is_full(const char *folder);

/* Whether a write fails now. A used-up quota shows in no other way: cicc then crashes, or exits 0 with a cut
 * stub. */
gboolean fault_cannot_write(const char *folder);

/* Whether a tool's output is there and ends as its kind must: cicc, ptxas and fatbinary exit 0 when a write
 * fails.
 */
gboolean fault_output_is_whole(const char *path);
