#include "advice/explain_advice.h"

#include <stdlib.h>

#include "base/text.h"
#include "causes/cause.h"
#include "causes/failures.h"
#include "causes/neighbours.h"
#include "causes/symptom.h"
#include "cuda/facts.h"
#include "results/key_wording.h"

static void tell_refusal(GPtrArray *lines, const Cell *cell)
{
    g_autofree char *sentence = NULL;
    facts_refusal(cell_cuda(cell), setup_refused_target(cell), &sentence);
    words_printf(lines, "%s.", sentence);
}

static void tell_feature(GPtrArray *lines, const Cell *cell)
{
    const Feature *feature = symptom_of_build(cell).feature;
    if (feature_is_absent(feature, cell_target(cell).arch))
        words_printf(lines, "%s uses %s, which %s compute capability %s.",
                     cell->cause == CAUSE_NEEDS_ARCH ? "It" : "The code", feature->name,
                     feature->end ? "ends before" : "needs",
                     facts_arch_name(MAX(feature->first, feature->end)));
    else if (!outcome_is_unbuilt(cell->outcome))
        words_add(lines,
                  "It passes on this GPU when built for another target, so look for code that a test of "
                  "__CUDA_ARCH__ leaves out.",
                  NULL);
}

static void tell_host_compiler(GPtrArray *lines, const Cell *cell)
{
    const ToolkitFacts *toolkit = facts_toolkit(cell_cuda(cell));
    if (toolkit && g_str_has_prefix(cell->key[AXIS_HOST_CXX], "gcc-") &&
        strtol(cell->key[AXIS_HOST_CXX] + sizeof "gcc", NULL, 10) > toolkit->newest_gcc)
        words_printf(lines, "This is %s, and CUDA %s accepts GCC up to %d.", cell->key[AXIS_HOST_CXX],
                     facts_cuda_name(toolkit->cuda), toolkit->newest_gcc);
}

static void tell_stray_cub(GPtrArray *lines, const Cell *cell)
{
    const ToolkitFacts *toolkit = facts_toolkit(cell_cuda(cell));
    const char *cub = cell_cub_version(cell);
    words_printf(lines, "The compiler read CUB %s from %s.", cub ? cub : "of an unknown version",
                 cell->cub_path ? cell->cub_path : "the include path");
    if (cell->thrust_version)
        words_printf(lines, "Its Thrust is %s, and the two must have the same version.",
                     cell->thrust_version);
    if (toolkit && toolkit->cub)
        words_printf(lines,
                     "CUDA %s bundles CUB and Thrust %s, and takes a whole CCCL of that version or newer.",
                     facts_cuda_name(toolkit->cuda), toolkit->cub);
}

static void tell_other_toolkit(GPtrArray *lines, const Cell *cell)
{
    const char *line = cell->other_toolkit.found;
    if (line && *line)
        words_printf(lines, "%c%s.", g_ascii_toupper(*line), line + 1);
}

static void tell_gpu(GPtrArray *lines, const Cell *cell)
{
    if (cell->gpu_arch && cell->key[AXIS_GPU])
        words_printf(lines, "%s has compute capability %s: it takes sm_%d, or PTX up to compute_%d.",
                     cell->key[AXIS_GPU], facts_arch_name(cell->gpu_arch), cell->gpu_arch, cell->gpu_arch);
}

static void tell_driver(GPtrArray *lines, const Cell *cell)
{
    int cuda = cell_cuda(cell);
    if (facts_toolkit(cuda))
        words_printf(lines, "CUDA %s needs driver %d for its cubins, and %d for its PTX.",
                     facts_cuda_name(cuda), facts_oldest_driver(cuda), facts_driver_of_cuda(cuda));
}

static const struct {
    void (*tell)(GPtrArray *lines, const Cell *cell); /* what is known beyond the summary; may be NULL */
    Axes remedy;                                      /* the axes worth changing */
    const char *fix;
} advice[CAUSE_COUNT] = {
    [CAUSE_ARCH_DROPPED] =
        {tell_refusal, AXES(AXIS_TOOLKIT),
         "Take the target off this toolkit's arch list, or build it with an older toolkit."},
    [CAUSE_ARCH_TOO_NEW] =
        {tell_refusal, AXES(AXIS_TOOLKIT),
         "Use a newer toolkit, or ship PTX for an older arch, which the driver compiles for newer GPUs."},
    [CAUSE_ARCH_RENAMED] = {tell_refusal, AXES(AXIS_TOOLKIT), "Use the name that this toolkit knows."},
    [CAUSE_NEEDS_ARCH] =
        {tell_feature, AXES(AXIS_TARGET),
         "Guard the code by __CUDA_ARCH__ and give the other targets a fallback, or take them off the arch "
         "list."},
    [CAUSE_ARCH_LIST] = {tell_feature, AXES(AXIS_TARGET),
                         "Mend the arch list, or the way in which it is passed on."},
    [CAUSE_ARCH_DEFAULT] = {tell_feature, AXES(AXIS_TARGET), "Name the archs that the project is for."},
    [CAUSE_NEEDS_FLAG] = {NULL, AXES(AXIS_FLAGS), "Change the flags as the diagnostic asks."},
    [CAUSE_DRIVER_STUB] = {NULL, 0,
                           "Take the toolkit's stubs folder out of LD_LIBRARY_PATH and of the program's "
                           "rpath, so that it loads the driver's own libcuda.so.1."},
    [CAUSE_COMPILER_VERSION] =
        {NULL, AXES(AXIS_TOOLKIT),
         "If the code is valid, this nvcc is at fault. Use a toolkit that builds it, or "
         "write the line in a plainer way, as with an alias for a long type."},
    [CAUSE_RESOURCE_LIMIT] =
        {NULL, AXES(AXIS_TARGET),
         "Use less of what the diagnostic names. Shared memory over 48 KiB must be dynamic, large "
         "parameters and tables can go in global memory, and __launch_bounds__ and -maxrregcount cap "
         "registers."},
    [CAUSE_HOST_COMPILER] = {tell_host_compiler, AXES(AXIS_HOST_CXX),
                             "Name another host compiler with --host-cxx (nvcc's -ccbin), or change the "
                             "toolkit. `archproof add gcc=N` installs one.\n"
                             "-allow-unsupported-compiler only silences nvcc's check."},
    [CAUSE_CUB_MISMATCH] =
        {tell_stray_cub, AXES(AXIS_CUB),
         "Take that CUB off the include path (-I, -isystem, CPATH), or use one whole CCCL release.\n"
         "Defining THRUST_IGNORE_CUB_VERSION_CHECK is no fix: it only silences the check, and Thrust "
         "then calls into a CUB that it was not written for."},
    [CAUSE_TOOLKIT_MISMATCH] =
        {tell_other_toolkit, AXES(AXIS_TOOLKIT) | AXES(AXIS_FLAGS),
         "Take nvcc, its headers and its libraries from one toolkit. A path in the build's files or cache, "
         "CUDA_HOME or PATH may still name the other."},
    [CAUSE_CONFIGURE] =
        {NULL, AXES(AXIS_TOOLKIT),
         "Start from the build system's log. --build gives the command that the project needs."},
    [CAUSE_CXX_STANDARD] = {NULL, AXES(AXIS_STD),
                            "Set a standard that the code, its headers and this toolkit all accept, with "
                            "--std (nvcc's -std=c++NN)."},
    [CAUSE_UNKNOWN_FLAG] = {NULL, AXES(AXIS_TOOLKIT) | AXES(AXIS_FLAGS),
                            "Check the flag's spelling, and pass it only to the versions that know it."},
    [CAUSE_REDEFINITION] = {NULL, AXES(AXIS_TOOLKIT) | AXES(AXIS_TARGET),
                            "Rename or remove your own definition, or keep it only where CUDA lacks one."},
    [CAUSE_API_REMOVED] =
        {NULL, AXES(AXIS_TOOLKIT) | AXES(AXIS_CUB),
         "Move to its replacement, and keep the old code under a version test while older versions matter."},
    [CAUSE_API_TOO_NEW] = {NULL, AXES(AXIS_TOOLKIT) | AXES(AXIS_CUB),
                           "Require a newer version, or put the code under a version test with a fallback."},
    [CAUSE_API_MISSING] =
        {NULL, AXES(AXIS_TOOLKIT) | AXES(AXIS_CUB),
         "Check its spelling, its arguments and its #include. A run with an older and a newer --toolkit "
         "tells whether it was removed or is too new."},
    [CAUSE_LIBRARY_MISSING] = {NULL, AXES(AXIS_TOOLKIT),
                               "Install it, or add its folder with -I, -L or LD_LIBRARY_PATH."},
    [CAUSE_LINK] =
        {NULL, AXES(AXIS_TOOLKIT) | AXES(AXIS_FLAGS),
         "If a symbol is undefined or defined twice, link the file (--link) or library (-l) that has it, "
         "exactly once.\n"
         "Device code that spans files needs -rdc=true. From CUDA 13, so does a kernel template that another "
         "file instantiates, or else -static-global-template-stub=false."},
    [CAUSE_COMPILER_CRASH] =
        {NULL, AXES(AXIS_TOOLKIT) | AXES(AXIS_FLAGS),
         "Try another toolkit. Or, for this file, lower the optimisation (-Xptxas=-O1, -Xcicc=-O1), drop -G "
         "or -lineinfo, or run `ulimit -s unlimited` first. Report the command to the compiler's makers."},
    [CAUSE_NO_IMAGE] = {tell_gpu, AXES(AXIS_TARGET),
                        "To run on this GPU, add such a target to the arch list."},
    [CAUSE_PTX_TOO_NEW] =
        {tell_driver, AXES(AXIS_TARGET) | AXES(AXIS_TOOLKIT),
         "Ship a cubin for this GPU, update the driver, or build the PTX with an older toolkit."},
    [CAUSE_DRIVER_TOO_OLD] = {tell_driver, AXES(AXIS_TOOLKIT),
                              "Update the driver, or build with an older toolkit."},
    [CAUSE_OTHER] =
        {NULL, 0,
         "Start from the diagnostic. More targets or toolkits in the run may show what it depends on."},
};

void explain_cause(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->cell;
    if (!cell->cause)
        return;
    if (explain_setup_cause(lines, failure))
        return;
    const char *summary = cause_summary(cell->cause);
    /* Where the target came from says the same, and more exactly. */
    gboolean traced =
        cell->script.archs && (cell->cause == CAUSE_ARCH_LIST || cell->cause == CAUSE_ARCH_DEFAULT);
    if (!traced && failure->standing != STANDING_NOT_INCLUDED &&
        !(failure->brief && cell->cause == CAUSE_OTHER))
        words_printf(lines, "%c%s.", g_ascii_toupper(*summary), summary + 1);
    if (advice[cell->cause].tell)
        advice[cell->cause].tell(lines, cell);
    explain_arch_source(lines, failure);
    explain_history(lines, failure);
    if (cell->outcome == OUTCOME_BAD_PTX)
        words_add(lines, "nvcc accepts this PTX, but it does not assemble for its own arch.", NULL);
    if (cell->unmet_need)
        words_printf(lines, "The kernel declares a need that this cell does not meet: %s", cell->unmet_need);
}

static void fix_in_general(GPtrArray *lines, const Failure *failure)
{
    if (!failure->brief || failure->cell->cause != CAUSE_OTHER)
        words_add(lines, advice[failure->cell->cause].fix, NULL);
}

static void fix_name(GPtrArray *lines, const Cell *cell)
{
    Target target = setup_refused_target(cell);
    for (const ArchFacts *arch = facts_archs; arch->arch && target.arch; arch++) {
        if (arch->renamed && (arch->arch == target.arch || arch->renamed == target.arch)) {
            target.arch = (guint16)(arch->arch == target.arch ? arch->renamed : arch->arch);
            words_printf(lines, "With this toolkit, write %s.", target_name(target));
            return;
        }
    }
    words_add(lines, advice[CAUSE_ARCH_RENAMED].fix, NULL);
}

/* What is known of this very failure comes in place of what suits its cause in general. */
static void fix_build(GPtrArray *lines, const Failure *failure)
{
    Cause cause = failure->cell->cause;
    gboolean settled = explain_setup_fix(lines, failure);
    if (!settled && cause == CAUSE_COMPILER_VERSION) {
        fix_in_general(lines, failure);
        settled = TRUE;
    }
    gboolean cured = explain_cure(lines, failure, settled);
    g_autoptr(GPtrArray) toolkits = words_new();
    gboolean elsewhere = explain_other_toolkits(toolkits, failure);
    if (elsewhere && !settled &&
        (cause == CAUSE_NEEDS_ARCH || cause == CAUSE_ARCH_DROPPED || cause == CAUSE_ARCH_TOO_NEW))
        words_add(lines, "Keep the target, and build it with a toolkit that can.", NULL);
    else if (cause == CAUSE_ARCH_RENAMED)
        fix_name(lines, failure->cell);
    else if (!cured && cause != CAUSE_NEEDS_ARCH && !failure->symptom.stated &&
             (failure->symptom.tool & (TOOL_AUTHOR | TOOL_HEADER)))
        words_add(lines,
                  "The code stops the build on purpose, and its own message in the diagnostic says why.",
                  NULL);
    else if (!cured || cause == CAUSE_CUB_MISMATCH || (cause == CAUSE_TOOLKIT_MISMATCH && !settled))
        fix_in_general(lines, failure);
    if (cause == CAUSE_NEEDS_ARCH && !cured && !elsewhere && !failure->brief && !failure->cell->script.archs)
        words_add(
            lines,
            "If you never asked for this target, `archproof archs -p FILE` shows what really reaches nvcc.",
            NULL);
    words_add_all(lines, words_strv(toolkits));
    if (!cured && !elsewhere && cause != CAUSE_ARCH_RENAMED && !failure->diagnosed && !failure->brief &&
        failure_wants_trials(failure->cell))
        words_add(lines, "A run with --diagnose tries other toolchains, targets and flags on it.", NULL);
}

void explain_fix(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->shown;
    if (cell->verdict == VERDICT_FLAKY)
        words_add(
            lines,
            "Look for a race, or memory that is read before it is written; compute-sanitizer finds both.",
            NULL);
    else if (cell->verdict == VERDICT_UNEXPECTED_PASS)
        words_printf(lines, "If it is meant to work now, update the expectation, which comes from: %s.",
                     expected_by_name(cell->expected_by) ?: "the results file");
    else if (cell->outcome == OUTCOME_TIMEOUT && cell->cause == CAUSE_OTHER)
        words_add(lines, "Look for a loop or barrier that never ends, or raise --timeout.", NULL);
    else if (outcome_is_unbuilt(cell->outcome))
        fix_build(lines, failure);
    else if (!explain_setup_fix(lines, failure))
        fix_in_general(lines, failure);
}

gboolean explain_works(const Cell *cell, const Cell *other)
{
    return outcome_is_unbuilt(cell->outcome) ? !outcome_is_unbuilt(other->outcome)
                                             : other->outcome == OUTCOME_PASSED;
}

static Axes differing_axes(const Cell *cell, const Cell *other)
{
    Axes axes = 0;
    FOR_EACH_AXIS (axis, AXES_ALL)
        axes |= cell->key[axis] && cell->key[axis] != other->key[axis] ? AXES(axis) : 0;
    return axes;
}

/* Lower is nearer. Each term outweighs all that follow it. */
static double distance(const Cell *cell, const Cell *other)
{
    Axes axes = differing_axes(cell, other);
    Target from = cell_target(cell), to = cell_target(other);
    gboolean runs_badly = outcome_is_failure(other->outcome) && other->outcome != OUTCOME_NO_LOAD;
    return 1e9 * runs_badly + 1e7 * __builtin_popcount(axes) + 1e6 * !(axes & advice[cell->cause].remedy) +
           10.0 * (abs(cell_cuda(cell) - cell_cuda(other)) + abs(from.arch - to.arch)) +
           4 * (from.ptx != to.ptx) + 2 * (from.suffix != to.suffix) + (other->outcome != OUTCOME_PASSED);
}

void explain_nearest(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->cell;
    if (!cell->cause)
        return;
    const GPtrArray *siblings = failure->siblings;
    const Cell *nearest = NULL;
    for (guint i = 0; i < siblings->len; i++)
        if (explain_works(cell, siblings->pdata[i]) &&
            (!nearest || distance(cell, siblings->pdata[i]) < distance(cell, nearest)))
            nearest = siblings->pdata[i];
    if (!nearest) {
        words_printf(lines, "No cell of %s %s in these results.", cell->key[AXIS_KERNEL],
                     outcome_is_unbuilt(cell->outcome) ? "compiles" : "passes");
        return;
    }
    g_autofree char *name = wording_name(nearest);
    g_autofree char *instead = wording_axes(cell, differing_axes(cell, nearest));
    words_printf(lines, "%s %s%s%s%s", name, nearest->outcome == OUTCOME_PASSED ? "passes" : "compiles",
                 *instead ? " (in place of " : "", instead, *instead ? ")" : "");
}
