/* The timing phase of --time and --bench. Each *side* is a command, with its built tree and environment. All
 * sides take turns on one GPU, in fresh processes, until it is clear how they compare. */
#pragma once

#include "session/session.h"

/* Times the sides that these sessions have queued, and records each side's cells in its own session. With
 * several sessions, the first is the base of the others. It comes after all else has run, and before any of
 * their recorders ends. */
gboolean benching_run(Session *const *sessions, guint count, GError **error);
