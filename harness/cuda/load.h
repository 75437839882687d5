/* The load rules: which image a GPU and its driver accept. */
#pragma once

#include "cuda/target.h"

typedef enum {
    LOAD_CUBIN,
    LOAD_JIT,
    LOAD_NO_IMAGE,       /* the target does not suit the GPU */
    LOAD_PTX_TOO_NEW,    /* it would, but the driver cannot read this PTX */
    LOAD_DRIVER_TOO_OLD, /* the driver is older than the toolkit's major version */
} Load;

/* Versions of CUDA are numbered as the driver does it: 13000 for 13.0, 12040 for 12.4.
 * `toolkit` built the image, and `driver` is the newest CUDA that the driver knows. 0 is unknown, and fits.
 */
Load load_predict(Target target, int toolkit, int gpu_arch, int driver);

/* 12090 for "12.9.86". */
int load_cuda_number(const char *version);

/* What a driver makes of a fatbin with these targets: it prefers a cubin, then the highest PTX that fits.
 * `chosen` may be NULL, and is TARGET_HOST if no target suits the GPU. */
Load load_choose(const TargetSet *targets, int toolkit, int gpu_arch, int driver, Target *chosen);

/* The archs of `gpus` that none of the targets loads on, as "7.5 (T4, RTX 20, GTX 16)"; NULL if there is
 * none. The caller frees it. */
char *load_name_uncovered(const TargetSet *targets, const TargetSet *gpus);

/* 86 for "8.6"; 0 if the text is no capability. */
int load_arch_number(const char *capability);
