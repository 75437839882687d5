/* Keeps a project's commands off the user's own checkout, which they may know by its absolute path. The
 * preloaded library refuses the changes that it sees, and notes what else they do there. */
#pragma once

#include "project/build_tree.h"
#include "wrapper/preload/variables.h"

/* Takes an environment, and returns it with the library preloaded. Earlier notes are forgotten. A bundle's
 * tree has no checkout to guard. */
GStrv guard_start(const BuildTree *tree, GStrv env);

/* STATUS_ENVIRONMENT if the command changed the checkout, or took code from it in place of the copy's, since
 * its outcome is then not that of a clean copy. A build may read what is the same in both. Another commit's
 * commands may read nothing there that differs. */
gboolean guard_check(const BuildTree *tree, gboolean testing, GError **error);

/* The paths that were noted as that kind, sorted. */
GPtrArray *guard_notes(const BuildTree *tree, NoteKind kind);
