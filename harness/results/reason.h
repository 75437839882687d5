/* Why a cell did not run, or ran and has no verdict. Code decides from these, and never from the sentence. */
#pragma once

typedef enum {
    REASON_OTHER, /* only the cell's sentence tells, if it has one */

    /* The run was cut short. --resume takes these up again. */
    REASON_BUDGET,
    REASON_FAIL_FAST,

    /* There is nothing to run, or nowhere to run it. */
    REASON_BUILD_ONLY,
    REASON_NO_GPU,
    REASON_NO_MAIN,
    REASON_DATABASE_ENTRY,
    REASON_PROJECT_CODE,
    REASON_HOST_LACKS, /* a library or a tool that the host of the build had */

    /* It ran, and that shows nothing of the GPU in its key. */
    REASON_SKIPPED,
    REASON_NO_LAUNCH,
    REASON_NATIVE_CODE,
    REASON_REAL_GPU_LACKS,
    REASON_PASSED_IN_DOUBT,
    REASON_FAILED_IN_DOUBT,
    REASON_EARLIER_FAULT,

    /* A `(bench)` that was to be timed, and could not be. */
    REASON_NOT_TIMED,
    REASON_COUNT
} Reason;

/* As records have them, for a Field. */
extern const char *const reason_names[REASON_COUNT + 1];

/* A clause with no full stop, for a cell that has no more exact one. NULL for REASON_OTHER. */
const char *reason_sentence(Reason reason);
