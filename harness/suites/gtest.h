/* What GoogleTest prints and leaves out of its JUnit. */
#pragma once

#include "suites/suite.h"

/* Up to 1.10, a failure in a suite's set-up or tear-down is only printed, and the program may exit with 0.
 * It becomes a failed test under the suite's name, as later versions write it. */
void gtest_mend(Suite *suite, const char *output, gsize size);
