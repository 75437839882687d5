/* What archproof knows of build systems: which one a folder uses, and its usual commands. */
#pragma once

#include "checkout/snapshot.h"
#include "matrix/unit.h"

/* Static or interned strings. */
typedef struct {
    const char *build;
    const char *test;    /* NULL if there is none, or if only the built tree can tell */
    const char *note;    /* for the user, if the choice was between two systems; or NULL */
    const char *presets; /* the text of a CMakeUserPresets.json that they need in the copy, or NULL */
} Commands;

/* A project's commands. One that gives none, and fits no system, is STATUS_INPUT, with a line to try. */
gboolean systems_choose(const Project *project, const Snapshot *snapshot, Commands *commands, GError **error);

/* The command that tests a tree once it is built, or NULL. The caller frees it. */
char *systems_test_command(const char *tree, const Commands *commands);
