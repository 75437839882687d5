/* Where a unit's includes could lead. Compilers report the headers that they found, never the places where
 * they found nothing, and a header that later appears in one of those changes the build. */
#pragma once

#include "build/roots.h"
#include "matrix/headers.h"

/* The headers in `read`, then every file that any name they include matches in any folder searched. The order
 * depends only on the arguments and the files. `cub` stands in for the toolchain's, and may be NULL. */
GPtrArray *reachable_headers(Headers *headers, const Unit *unit, const Roots *roots, const Cub *cub,
                             GList *read);
