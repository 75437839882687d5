/* Commands that show a failure in the project's folder of any checkout, where those of `Cell.command` need
 * the cache's copy. The results are interned. */
#pragma once

#include "project/build_tree.h"
#include "wrapper/calls.h"

/* What else in a run decides how a unit ends. Each is 0 or NULL where it does not. */
typedef struct {
    const char *matrix_file; /* absolute */
    TextList as;
    double build_timeout, test_timeout;
} Circumstances;

/* The options with which `archproof build .` and `archproof run .` select this unit alone. Any --bench comes
 * first. */
TextList own_commands_options(const Unit *unit, Circumstances run);

/* The project's call of nvcc, without its outputs. NULL if the checkout lacks its source. */
const char *own_commands_compile(const BuildTree *tree, const Toolchain *toolchain, Host *host,
                                 const LoggedCall *call);
