/* A project picks among the bare cubins, PTX and fatbins of one source as the driver does in a fatbin. So
 * those for different targets count as one file. */
#pragma once

#include "inspect/binary.h"
#include "wrapper/calls.h"

typedef struct {
    const LoggedCall *call;
    Binary *binary;   /* with one group */
    TextList sources; /* those whose kernels it holds besides the call's */
} CallImage;

/* Whether a later step may make a cubin or fatbin of what the call made: PTX, or relocatable code. */
gboolean image_may_come_from(const LoggedCall *call);
/* Whether the image is machine code that came from such a call, among those in the array. The image's kernels
 * must have been read. */
gboolean image_is_assembled_from(const Binary *image, const LoggedCall *call, const GArray *calls);
/* Takes such an image into an array of CallImage, after the PTX that is still there. */
void images_add_assembled(GArray *images, CallImage image);

/* The call's own targets as a file of that name. NULL if it is known to have no kernel. */
Binary *image_of_source(const LoggedCall *call, const char *name);
gboolean image_is_source(const Binary *image);

/* Joins an array of CallImage, and moves the binaries that are left to the list. */
void images_join(GArray *images, GPtrArray *binaries);
