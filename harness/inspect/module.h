/* A module is a fatbin, or a bare image, while its file is in memory. */
#pragma once

#include "inspect/binary.h"

typedef struct {
    TargetSet *targets;
    int isa;
    guint64 bytes;
    gboolean relocatable, linked;
    const char *member; /* of an archive, or NULL */
    Image sample;       /* its smallest cubin, else its smallest PTX; `entry` is empty if it has neither */
    guint64 largest;    /* the most that any of its images unpacks to */
} Module;

/* Fills in the binary's groups and holes from an array of Module, and raises its `toolkit`. */
gboolean modules_group(Binary *binary, const GArray *modules, char *const *accept, GError **error);
