/* The default build of a Python project. The scripts of python/ do it, from a folder in the copy. */
#pragma once

#include "project/build_tree.h"

#define PYTHON_FOLDER ".archproof"
#define PYTHON_BUILD "python3 " PYTHON_FOLDER "/archproof_build.py"
#define PYTHON_BUILD_PURE PYTHON_BUILD " --pure" /* for packaging that compiles nothing */
#define PYTHON_TEST "python3 -m pytest"

/* Puts the scripts into the copy, if `command` is one of those builds. */
gboolean python_lay_out(const BuildTree *tree, const char *command, GError **error);

/* Takes an environment, and returns it such that Python imports what that build made, if the tree has one. */
GStrv python_environment(const BuildTree *tree, GStrv env);

/* What that build found. Both are FALSE for any other. */
gboolean python_compiles_later(const BuildTree *tree); /* its CUDA sources are for a compiler at run time */
gboolean python_is_unpackaged(const BuildTree *tree);  /* its packaging failed, and the sources serve */

/* STATUS_ENVIRONMENT if `command` is the default test, and the active Python cannot run it. */
gboolean python_check_test(const char *command, char *const *env, GError **error);
