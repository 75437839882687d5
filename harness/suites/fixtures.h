/* A fixture of pytest's may be set up once, and launch kernels whose results many tests check. A plugin gives
 * each such setup a name of its own in the trace, and lists the tests that use it. */
#pragma once

#include <glib.h>

/* Takes a test command's environment, and returns it with the plugin, which it writes into `folder`. Where
 * pytest does not find that, a setup is a part of the first test that needs it. */
GStrv fixtures_environment(const char *folder, GStrv env);

/* From each setup's interned name to a GPtrArray of the interned ids of its tests, of which the first set it
 * up. */
GHashTable *fixtures_read(char *const *env);

/* How many tests pytest has run so far, and has collected. FALSE, with no change, if it has not started. */
gboolean fixtures_count_tests(char *const *env, guint *done, guint *total);

/* Names a file with the only tests that pytest is to run: one a line, as its JUnit names them. */
#define FIXTURES_ONLY_VARIABLE "ARCHPROOF_ONLY"
