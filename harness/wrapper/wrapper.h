/* Stands in nvcc's place in a project's build. The engine makes each compile, or answers it from the cache,
 * and the wrapper logs its cells and keeps its PTX. All else goes straight to nvcc. */
#pragma once

#include "matrix/unit.h"

/* archproof __nvcc FOLDER ARGUMENT..., where FOLDER is a build tree's. */
#define WRAPPER_COMMAND "__nvcc"

typedef struct {
    const Toolchain *toolchain;
    const char *cache;        /* its folder, which also has what is known of the tools */
    gboolean isolate;         /* no compile comes from it */
    TextList before, after;   /* flags to put around each call's own */
    const TargetSet *widened; /* for a call that would build for the GPU at hand; empty leaves it so */
    const TargetSet *forced;  /* what every call builds in place of its own targets, or NULL */
} WrapperSettings;

gboolean wrapper_write_settings(const char *tree, const WrapperSettings *settings, GError **error);

/* `argv` starts at FOLDER. Returns an exit status, unless it has become nvcc. */
int wrapper_run(char **argv, GError **error);
