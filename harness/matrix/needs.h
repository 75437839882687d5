/* What a kernel's leading comment declares. */
#pragma once

#include "matrix/unit.h"

struct Needs {
    GPtrArray *lines;     /* of `needs:`; each must hold */
    GPtrArray *libraries; /* strings */
    GPtrArray *flags;     /* strings */
};

/* `path` is for messages, and response files start from `folder`. */
Needs *needs_parse(const char *text, const char *path, const char *folder, GError **error);
void needs_free(Needs *needs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Needs, needs_free)

/* The first line that does not hold, interned, or NULL. */
const char *needs_unmet(const Needs *needs, const Toolchain *toolchain, Target target);

/* Whether the toolkit lacks a library that a line names, which makes the kernel an expected failure. */
gboolean needs_miss_library(const Needs *needs, const Toolkit *toolkit);
