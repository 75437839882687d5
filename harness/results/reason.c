#include "results/reason.h"

const char *const reason_names[REASON_COUNT + 1] = {
    [REASON_BUDGET] = "budget",
    [REASON_FAIL_FAST] = "fail-fast",
    [REASON_BUILD_ONLY] = "build-only",
    [REASON_NO_GPU] = "no-gpu",
    [REASON_NO_MAIN] = "no-main",
    [REASON_DATABASE_ENTRY] = "database-entry",
    [REASON_PROJECT_CODE] = "project-code",
    [REASON_HOST_LACKS] = "host-lacks",
    [REASON_SKIPPED] = "skipped",
    [REASON_NO_LAUNCH] = "no-launch",
    [REASON_NATIVE_CODE] = "native-code",
    [REASON_REAL_GPU_LACKS] = "real-gpu-lacks",
    [REASON_PASSED_IN_DOUBT] = "passed-in-doubt",
    [REASON_FAILED_IN_DOUBT] = "failed-in-doubt",
    [REASON_EARLIER_FAULT] = "earlier-fault",
    [REASON_NOT_TIMED] = "not-timed",
};

const char *reason_sentence(Reason reason)
{
    static const char *const sentences[REASON_COUNT] = {
        [REASON_BUDGET] = "the budget was spent",
        [REASON_FAIL_FAST] = "--fail-fast stopped the run",
        [REASON_BUILD_ONLY] = "only a build was asked for",
        [REASON_NO_GPU] = "there is no GPU",
        [REASON_NO_MAIN] = "the source has no main",
        [REASON_DATABASE_ENTRY] = "a project's entries are never run",
        [REASON_PROJECT_CODE] = "a project's code runs only in its tests",
        [REASON_HOST_LACKS] = "this host lacks something that it needs",
        [REASON_SKIPPED] = "a test was skipped",
        [REASON_NO_LAUNCH] = "it launched no kernel",
        [REASON_NATIVE_CODE] = "its work was all inside NVIDIA's libraries, which run natively",
        [REASON_REAL_GPU_LACKS] = "it needs an instruction that the real GPU lacks",
        [REASON_PASSED_IN_DOUBT] = "it passed, but not wholly as that GPU",
        [REASON_FAILED_IN_DOUBT] = "it failed, and the failure may not be that GPU's",
        [REASON_EARLIER_FAULT] = "the GPU had faulted in an earlier test",
        [REASON_NOT_TIMED] = "it could not be timed",
    };
    return sentences[reason];
}
