/* When each of CUDA's public names came and went. Toolkits are numbered as 12040 for 12.4. */
#pragma once

#include <glib.h>

/* A name is spelt as in code ("cub::Max", "cudaDeviceProp::clockRate"), or is one of: "<cuda_fp4.h>",
 * "nvcc:compress-mode", "nvcc:std=c++20", "ptxas:OPTION", "ptx:wgmma", "ptx:.e2m1x2", or
 * "ptx:" and a feature in ptxas's words, with _ for each space. */
typedef struct {
    const char *name; /* interned */
    /* The first toolkit that has it, deprecates it, gives it other parameters, or lacks it again; or 0. */
    int added, deprecated, changed, removed;
    const char *header;      /* that declares it, for those of CUB, Thrust and the small floats; or NULL */
    const char *target;      /* for a feature that came to this target later than the target did; or NULL */
    const char *replacement; /* sentences, or NULL */
} Name;

/* FALSE for a name that the table does not have, as most that never changed. */
gboolean names_find(const char *name, Name *found);

/* Whether it comes with CCCL, whose version need not be the toolkit's. */
gboolean name_is_cccl(const Name *name);

/* The CCCL that a toolkit of the table bundles, as "3.0", or NULL; and the newest toolkit that bundles none
 * newer. */
const char *names_cccl_of(int cuda);
int names_toolkit_of_cccl(const char *version);

/* The toolkit before this one in the table, or 0. */
int names_toolkit_before(int cuda);
