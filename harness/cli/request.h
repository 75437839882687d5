/* The options that `run`, `build` and `list` share: those that select cells. */
#pragma once

#include "cli/cli.h"
#include "matrix/selection.h"

/* Parses the shared options, the inputs and the flags after `--`, along with the command's own tables, whose
 * list ends with NULL. */
gboolean request_parse(Request *request, const Command *command, char **argv,
                       const GOptionEntry *const *tables, GError **error);
void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)
