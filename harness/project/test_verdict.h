/* The cells of a project's tests. */
#pragma once

#include "project/build_tree.h"
#include "project/shell.h"
#include "suites/suite.h"

/* The tests that the command wrote to `junit`, a file or a folder, or else printed as TAP. */
Suite *verdict_read_suite(const Shell *shell, const char *junit);

/* Gives `whole`, which has its key, the test command's own outcome. Returns a Cell for each of the suite's
 * tests, likewise by its own word. `tree` may be NULL. */
GPtrArray *verdict_of_tests(const Shell *shell, const Suite *suite, const BuildTree *tree,
                            TextList skip_statuses, Cell *whole);
