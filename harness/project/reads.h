/* What each step of a project's build read: an nvcc call, or a run of a compiler, assembler or linker. Many
 * Makefiles list no headers and no libraries, so this decides what a build in a kept copy must do again.
 * `root` is the build tree's folder. */
#pragma once

#include <time.h>

#include "project/calls.h"

/* These turn the preloaded library's logs into steps, and remove them. All those in `logs` are the one call.
 */
gboolean reads_keep_call(const char *root, const char *logs, const NvccCall *call, GError **error);
gboolean reads_keep_logs(const char *root, GError **error);

/* Whether a step from before the time `since` read a file that has changed. Without `links`, only steps with
 * a source count. */
gboolean reads_any_stale(const char *root, gint64 since, gboolean links);

/* Has the build redo each step that read a file which has changed, or looked for one of the set `new_names`:
 * its output is removed, and its sources get the time `time`. The result is the set of those sources, which
 * the caller frees; or NULL if a step has neither in the copy. */
GHashTable *reads_renew(const char *root, GHashTable *new_names, struct timespec time);
