#include "results/cause.h"

Cause cause_provisional(const Cell *cell)
{
    if (!outcome_is_failure(cell->outcome))
        return CAUSE_NONE;
    return cell->cause ? cell->cause : CAUSE_OTHER;
}

void causes_assign(GPtrArray *cells)
{
    for (guint i = 0; i < cells->len; i++) {
        Cell *cell = cells->pdata[i];
        cell->cause = cause_provisional(cell);
    }
}

const char *cause_summary(Cause cause)
{
    static const char *const summaries[CAUSE_COUNT] = {
        [CAUSE_NONE] = "nothing failed",
        [CAUSE_ARCH_DROPPED] = "the toolkit no longer builds this target",
        [CAUSE_ARCH_TOO_NEW] = "the target is newer than the toolkit",
        [CAUSE_ARCH_RENAMED] = "this toolkit knows the target by another name",
        [CAUSE_NEEDS_ARCH] = "the code does not suit this target",
        [CAUSE_RESOURCE_LIMIT] = "a kernel needs more of some resource than this target has",
        [CAUSE_HOST_COMPILER] = "the host compiler does not suit the toolkit or the code",
        [CAUSE_CUB_MISMATCH] = "the CUB on the include path does not match Thrust or the toolkit",
        [CAUSE_CXX_STANDARD] = "the code or its headers need another C++ standard",
        [CAUSE_UNKNOWN_FLAG] = "the compiler does not know one of the flags",
        [CAUSE_REDEFINITION] = "the code defines something that is already defined",
        [CAUSE_API_REMOVED] = "the code uses an API that this version has removed or changed",
        [CAUSE_API_TOO_NEW] = "the code uses an API that this version does not have yet",
        [CAUSE_API_MISSING] = "the code uses a CUDA name that this version does not have",
        [CAUSE_LIBRARY_MISSING] = "a header or library is missing",
        [CAUSE_LINK] = "the code compiles but does not link",
        [CAUSE_COMPILER_CRASH] = "the compiler crashed",
        [CAUSE_NO_IMAGE] = "the target does not suit the GPU",
        [CAUSE_PTX_TOO_NEW] = "the PTX is newer than the driver can read",
        [CAUSE_DRIVER_TOO_OLD] = "the driver is too old for this toolkit",
        [CAUSE_OTHER] = "the cause is none of the known kinds",
    };
    return summaries[cause];
}
