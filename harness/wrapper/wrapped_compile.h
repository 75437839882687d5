/* The wrapper's compile of one CUDA source, through the engine. */
#pragma once

#include <glib.h>

/* One call of the wrapper. Paths are absolute. */
typedef struct {
    const char *tree;       /* the build tree's folder */
    const char *nvcc, *cxx; /* the toolchain's */
    const char *cache;
    gboolean isolate;
    const char *called; /* the nvcc that the build asked for */
    const char *ccache; /* for the host sources in the call, or NULL */
    const char *folder, *scratch;
    const char *output; /* of the whole call, or its folder */
    gboolean tryout;    /* a build system is trying the compiler, in a temporary folder */
} WrappedCall;

/* The flags as they would be typed with no response file, and with nothing set in the environment. */
GStrv wrapped_spell_out(char *const *typed, const char *folder);

/* Makes the call, which compiles one source and no more, and prints what it does. With `temporary`, the name
 * of its output is archproof's. Returns nvcc's exit status, unless there is an error. */
int wrapped_compile(const WrappedCall *wrapper, char *const *typed, gboolean temporary, GError **error);
