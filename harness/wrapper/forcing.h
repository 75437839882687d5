/* --force-arch: an nvcc call is made to build other targets than it names. */
#pragma once

#include <glib.h>

/* Rewrites the call's `words`, and takes arch flags out of nvcc's variables. `names` are the targets, with
 * spaces between. A build system's `tryout` that names no arch stays as it is, since it may be asking for the
 * default. */
void forcing_rewrite(GPtrArray *words, const char *names, const char *folder, gboolean tryout);
