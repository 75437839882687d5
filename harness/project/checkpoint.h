/* Keeps a built tree as it is, so that what the tests write on one GPU cannot decide them on the next. */
#pragma once

#include "project/build_tree.h"

/* Unless it has one. */
gboolean checkpoint_take(const BuildTree *tree, GError **error);
/* Undoes every change since then. */
gboolean checkpoint_restore(const BuildTree *tree, GError **error);
void checkpoint_drop(const BuildTree *tree);
