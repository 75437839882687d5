/* Narrows a test command to some of its tests, with no change to the command. */
#pragma once

#include "pretend/trace.h"
#include "suites/suite.h"

/* Takes an environment, and returns one in which CTest, pytest or GoogleTest runs only these SuiteTests; or
 * NULL if another runner ran them. `trace` and `earlier_env` are of the run that did. It writes to `folder`.
 * A command may get round the choice, or pass it on to the tests' own children, so a pass proves nothing. */
GStrv retest_environment(const GPtrArray *tests, const Trace *trace, char *const *earlier_env,
                         const char *folder, GStrv env);
