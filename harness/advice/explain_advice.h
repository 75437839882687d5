/* What `explain` and the reports say of one failure. Each function adds lines to a list of words, or none. */
#pragma once

#include "advice/adviser.h"

void explain_cause(GPtrArray *lines, const Failure *failure);
void explain_fix(GPtrArray *lines, const Failure *failure);
void explain_tried(GPtrArray *lines, const Failure *failure);
void explain_nearest(GPtrArray *lines, const Failure *failure);
/* The `#if` under which the failing code works, as far as is known. */
void explain_guard(GPtrArray *lines, const Failure *failure);

/* Parts of those. The last two return whether they had anything to say. With `settled`, a fix is there
 * already, and only a trial can add to it. */
void explain_history(GPtrArray *lines, const Failure *failure);
gboolean explain_cure(GPtrArray *lines, const Failure *failure, gboolean settled);
gboolean explain_other_toolkits(GPtrArray *lines, const Failure *failure);

/* For faults in the build's setup. Those that return TRUE have said what takes the place of the usual words.
 */
gboolean explain_setup_cause(GPtrArray *lines, const Failure *failure);
void explain_arch_source(GPtrArray *lines, const Failure *failure);
gboolean explain_setup_fix(GPtrArray *lines, const Failure *failure);
/* The line or setting that the fix speaks of, or NULL. */
const Script *explain_script(const Failure *failure);

/* The toolkit from which the name stands otherwise than before, or 0. */
int explain_turning_point(const Failure *failure);

/* Whether `other` gets past the stage at which `cell` fails. */
gboolean explain_works(const Cell *cell, const Cell *other);
