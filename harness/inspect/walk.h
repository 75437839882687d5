/* From paths to binaries: tells what each file is, and walks folders and wheels. */
#pragma once

#include "inspect/binary.h"

typedef struct {
    HoleRules holes;
    GStrv exclude; /* globs for the path or name of files in folders and wheels that are not to be read; may
                      be NULL */
} WalkOptions;

/* Every binary at or under the paths, in order, as a list that owns them. A path that is no binary, and any
 * file that is damaged, is STATUS_INPUT. */
GPtrArray *walk_paths(char *const *paths, const WalkOptions *options, GError **error);
