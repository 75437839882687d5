/* A project picks among the bare cubins, PTX and fatbins of one source as the driver does in a fatbin. So
 * those for different targets count as one file. */
#pragma once

#include "inspect/binary.h"
#include "wrapper/calls.h"

typedef struct {
    const LoggedCall *call;
    Binary *binary; /* with one group */
} CallImage;

/* Whether the call made PTX, and the image is machine code for just its kernels. The image's kernels must
 * have been read. */
gboolean image_is_assembled_from(const Binary *image, const LoggedCall *call);
/* Takes such an image into an array of CallImage, after the PTX that is still there. */
void images_add_assembled(GArray *images, const LoggedCall *call, Binary *image);

/* Joins an array of CallImage, and moves the binaries that are left to the list. */
void images_join(GArray *images, GPtrArray *binaries);
