/* The two sources of parts. A plan sets the part's prefix and specs; an install fills `staged` with it. */
#pragma once

#include "host/component.h"
#include "host/part.h"

gboolean conda_plan(Part *part, const StoreLock *store, GError **error);
gboolean conda_install(const Part *part, const StoreLock *store, const char *staged, GError **error);

#define WHEEL_OF_NVCC "nvidia_cuda_nvcc"
/* The wheel that stands for a conda package in this version of CUDA, or NULL. The caller frees it. */
char *wheels_name(const char *package, const char *version);
gboolean wheels_plan(Part *part, const StoreLock *store, GError **error);
gboolean wheels_install(const Part *part, const StoreLock *store, const char *staged, GError **error);
/* Gives a toolkit from conda-forge the components that come only as wheels. Their headers and libraries go
 * under `under`, which is relative to `staged`. */
gboolean wheels_supplement(const Part *part, const StoreLock *store, const char *staged, const char *under,
                           GError **error);

/* The added toolkit that `add cuda=VERSION` would add to, or NULL. The caller frees it. */
char *part_find_toolkit(const char *version);

/* Whether a prefix has a component's conda package, or its wheel. */
gboolean part_has_package(const char *prefix, const char *package);

gboolean part_move(const char *from, const char *to, GError **error);
/* Makes a link, unless the folder has that name. */
gboolean part_link(const char *folder, const char *name, const char *target, GError **error);
/* Gives each name in the folder `from` that matches a pattern, and that `to` lacks, a relative link there.
 * Both are relative to the prefix. */
gboolean part_link_names(const char *prefix, const char *from, const char *to, const char *pattern,
                         GError **error);

/* Where the part goes, given the whole version that it will have. The caller frees it. */
char *part_name_prefix(const Part *part, const char *version);

/* Sets an error that names the part and quotes the start of what the installer said. Returns FALSE. */
gboolean part_set_failure(GError **error, const Part *part, const char *installer, const char *source,
                          const char *said);
