/* The user's environment, with a toolchain and its targets selected. */
#pragma once

#include "project/build_tree.h"

/* What a toolchain puts around the flags of each nvcc call. */
typedef struct {
    TextList before, after;
    gboolean in_variables; /* nvcc's own can carry them: it splits those at blanks, and keeps quotes.
                              Otherwise the wrapper adds them. */
} ToolchainFlags;
ToolchainFlags environment_flags(const Toolchain *toolchain);

/* Refuses variables of a project's that would not last. */
gboolean environment_check(const Project *project, GError **error);

GStrv environment_for_tests(const BuildTree *tree, const Unit *unit);
/* For a tree that was built on another host. `libraries` are folders joined by ':', and `variables` are as in
 * `Project.env`. */
GStrv environment_for_bundle(const BuildTree *tree, const char *libraries, TextList variables);
/* As for tests, and has the build keep going after an error. */
GStrv environment_for_build(const BuildTree *tree, const Unit *unit, guint jobs);
/* Takes the environment of a test command, and returns it with the places for the reports that `suite_read`
 * reads. */
GStrv environment_with_reports(GStrv env, const char *command, const char *junit);
