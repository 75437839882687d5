/* A project picks among the bare cubins, PTX and fatbins of one source as the driver does in a fatbin. So
 * those for different targets count as one file. */
#pragma once

#include "inspect/binary.h"
#include "wrapper/calls.h"

typedef struct {
    const LoggedCall *call;
    Binary *binary; /* with one group */
} CallImage;

/* Joins an array of CallImage, and moves the binaries that are left to the list. */
void images_join(GArray *images, GPtrArray *binaries);
