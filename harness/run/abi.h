/* What a worker and a kernel's shared object agree on. Bundles outlive releases, so steps and fields are only
 * ever added, at the end. */
#ifndef ARCHPROOF_ABI_H
#define ARCHPROOF_ABI_H

#include <stdint.h>

#define ARCHPROOF_ENTRY "archproof_entry"

/* A check is PROBE, SET_UP, RESET, LAUNCH, CHECK, SPOIL, CHECK, FINISH. A timing is SET_UP with `large`, then
 * RESET and LAUNCH many times, then FINISH. FINISH follows any SET_UP, even one that failed. */
enum ArchproofStep {
    ARCHPROOF_PROBE = 1, /* launches a kernel of the image, waits, and sets `arch` */
    ARCHPROOF_SET_UP,    /* makes the inputs, waits, and sets `traits` and the amounts of work */
    ARCHPROOF_RESET,     /* queues whatever restores the state that LAUNCH changes; not timed */
    ARCHPROOF_LAUNCH,    /* queues the work on `stream` */
    ARCHPROOF_CHECK,     /* waits, and compares the output with the host's reference */
    ARCHPROOF_SPOIL,  /* damages one element of an output, so that CHECK can be seen to fail; a repeat mends
that one and damages the next output */
    ARCHPROOF_FINISH, /* frees everything */
};

enum ArchproofStatus {
    ARCHPROOF_OK = 0,
    ARCHPROOF_WRONG,      /* the check failed or checked nothing, or a library call failed */
    ARCHPROOF_CUDA_ERROR, /* see `cuda_error` */
    ARCHPROOF_SKIPPED,    /* this GPU or host cannot run it; the cell stays `built` */
    ARCHPROOF_UNKNOWN_STEP,
};

enum ArchproofTrait {
    ARCHPROOF_SYNCHRONISES = 1, /* LAUNCH waits for the device, so the stream must not be held */
    ARCHPROOF_LIBRARY_WORK =
        2, /* LAUNCH runs only a library's code, whose speed does not depend on the target */
};

struct ArchproofCall {
    uint32_t size;  /* of this struct, as the worker knows it */
    uint32_t large; /* 1 asks SET_UP for a size that fills the GPU; 0 for a quick check */
    void *stream;   /* a stream of the current, primary context; the same from SET_UP to FINISH */

    void *state; /* the kernel's own, from SET_UP to FINISH */
    int32_t arch;
    int32_t cuda_error; /* the runtime's number */
    uint32_t traits;
    double bytes, flops, items; /* of one launch; all 0 if it is not worth timing */
    char message[512];          /* set with any status but ARCHPROOF_OK */
    char libraries[256]; /* "cublas 13.1.0, cufft 12.0.0", as the loaded libraries report; set by SET_UP */
};

typedef int (*ArchproofEntry)(int step, struct ArchproofCall *call);

#endif
