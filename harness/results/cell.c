#include "results/cell.h"

#include <string.h>

#include "base/regex.h"
#include "base/text.h"
#include "cuda/load.h"
#include "results/record.h"

const char *const outcome_names[OUTCOME_COUNT + 1] = {
    [OUTCOME_UNSUPPORTED] = "unsupported", [OUTCOME_BUILD_FAILED] = "build-failed",
    [OUTCOME_BAD_PTX] = "bad-ptx",         [OUTCOME_BUILT] = "built",
    [OUTCOME_NO_LOAD] = "no-load",         [OUTCOME_WRONG] = "wrong",
    [OUTCOME_CRASHED] = "crashed",         [OUTCOME_TIMEOUT] = "timeout",
    [OUTCOME_PASSED] = "passed",
};

const char *const cause_names[CAUSE_COUNT + 1] = {
    [CAUSE_ARCH_DROPPED] = "arch-dropped",
    [CAUSE_ARCH_TOO_NEW] = "arch-too-new",
    [CAUSE_ARCH_RENAMED] = "arch-renamed",
    [CAUSE_ARCH_LIST] = "arch-list",
    [CAUSE_ARCH_DEFAULT] = "arch-default",
    [CAUSE_NEEDS_ARCH] = "needs-arch",
    [CAUSE_RESOURCE_LIMIT] = "resource-limit",
    [CAUSE_HOST_COMPILER] = "host-compiler",
    [CAUSE_CUB_MISMATCH] = "cub-mismatch",
    [CAUSE_TOOLKIT_MISMATCH] = "toolkit-mismatch",
    [CAUSE_CXX_STANDARD] = "cxx-standard",
    [CAUSE_UNKNOWN_FLAG] = "unknown-flag",
    [CAUSE_NEEDS_FLAG] = "needs-flag",
    [CAUSE_REDEFINITION] = "redefinition",
    [CAUSE_API_REMOVED] = "api-removed",
    [CAUSE_API_TOO_NEW] = "api-too-new",
    [CAUSE_API_MISSING] = "api-missing",
    [CAUSE_LIBRARY_MISSING] = "library-missing",
    [CAUSE_DRIVER_STUB] = "driver-stub",
    [CAUSE_CONFIGURE] = "configure",
    [CAUSE_LINK] = "link",
    [CAUSE_COMPILER_CRASH] = "compiler-crash",
    [CAUSE_COMPILER_VERSION] = "compiler-version",
    [CAUSE_NO_IMAGE] = "no-image",
    [CAUSE_PTX_TOO_NEW] = "ptx-too-new",
    [CAUSE_DRIVER_TOO_OLD] = "driver-too-old",
    [CAUSE_OTHER] = "other",
};

const char *const verdict_names[VERDICT_COUNT + 1] = {
    [VERDICT_OK] = "ok",
    [VERDICT_EXPECTED_FAILURE] = "expected-failure",
    [VERDICT_UNEXPECTED_FAILURE] = "unexpected-failure",
    [VERDICT_UNEXPECTED_PASS] = "unexpected-pass",
    [VERDICT_FLAKY] = "flaky",
};

const char *const expected_by_names[] = {NULL, "expect", "baseline", "needs", "load-rules", NULL};

const char *expected_by_name(ExpectedBy source)
{
    return expected_by_names[source];
}

const char *outcome_name(Outcome outcome)
{
    return outcome_names[outcome];
}

const char *cause_name(Cause cause)
{
    return cause_names[cause];
}

const char *cause_summary(Cause cause)
{
    static const char *const summaries[CAUSE_COUNT] = {
        [CAUSE_NONE] = "nothing failed",
        [CAUSE_ARCH_DROPPED] = "the toolkit no longer builds this target",
        [CAUSE_ARCH_TOO_NEW] = "the target is newer than the toolkit",
        [CAUSE_ARCH_RENAMED] = "this toolkit knows the target by another name",
        [CAUSE_ARCH_LIST] = "the project's arch list does not reach nvcc as it is meant",
        [CAUSE_ARCH_DEFAULT] = "the arch is left to a default, or to the build host's GPU",
        [CAUSE_NEEDS_ARCH] = "the code does not suit this target",
        [CAUSE_RESOURCE_LIMIT] = "a kernel needs more of some resource than this target has",
        [CAUSE_HOST_COMPILER] = "the host compiler does not suit the toolkit or the code",
        [CAUSE_CUB_MISMATCH] = "the CUB on the include path does not match Thrust or the toolkit",
        [CAUSE_TOOLKIT_MISMATCH] = "the build uses parts of another toolkit than nvcc's",
        [CAUSE_CXX_STANDARD] = "the code or its headers need another C++ standard",
        [CAUSE_UNKNOWN_FLAG] = "the compiler does not know one of the flags",
        [CAUSE_NEEDS_FLAG] = "the code needs other flags",
        [CAUSE_REDEFINITION] = "the code defines something that is already defined",
        [CAUSE_API_REMOVED] = "the code uses an API that this version has removed or changed",
        [CAUSE_API_TOO_NEW] = "the code uses an API that this version does not have yet",
        [CAUSE_API_MISSING] = "the code uses a CUDA name or call that this version does not have",
        [CAUSE_LIBRARY_MISSING] = "a header or library is missing",
        [CAUSE_DRIVER_STUB] = "the driver's library is missing, or its stub is in the wrong place",
        [CAUSE_CONFIGURE] = "the project does not configure, or does not build as asked",
        [CAUSE_LINK] = "the code compiles but does not link",
        [CAUSE_COMPILER_CRASH] = "the compiler crashed or had an internal error",
        [CAUSE_COMPILER_VERSION] = "this toolkit rejects code that another builds",
        [CAUSE_NO_IMAGE] = "the target does not suit the GPU",
        [CAUSE_PTX_TOO_NEW] = "the PTX is newer than the driver can read",
        [CAUSE_DRIVER_TOO_OLD] = "the driver is too old for this toolkit",
        [CAUSE_OTHER] = "the cause is none of the known kinds",
    };
    return summaries[cause];
}

const char *verdict_name(Verdict verdict)
{
    return verdict_names[verdict];
}

const char *evidence_name(Evidence evidence)
{
    static const char *const names[EVIDENCE_COUNT] = {"not-tried", "unsupported", "no-load", "loads-in-part",
                                                      "fails",     "compiles",    "ran-as",  "ran"};
    return names[evidence];
}

gboolean outcome_parse(const char *name, Outcome *outcome)
{
    return record_find_name(outcome_names, name, outcome);
}

gboolean outcome_is_failure(Outcome outcome)
{
    return outcome != OUTCOME_NONE && outcome != OUTCOME_BUILT && outcome != OUTCOME_PASSED;
}

gboolean outcome_is_unbuilt(Outcome outcome)
{
    return outcome == OUTCOME_UNSUPPORTED || outcome_compared(outcome) == OUTCOME_BUILD_FAILED;
}

Outcome outcome_compared(Outcome outcome)
{
    return outcome == OUTCOME_BAD_PTX ? OUTCOME_BUILD_FAILED : outcome;
}

int outcome_severity(Outcome outcome)
{
    static const int severities[OUTCOME_COUNT] = {
        [OUTCOME_PASSED] = 1,      [OUTCOME_BUILT] = 2,   [OUTCOME_NO_LOAD] = 3,
        [OUTCOME_UNSUPPORTED] = 4, [OUTCOME_BAD_PTX] = 5, [OUTCOME_BUILD_FAILED] = 6,
        [OUTCOME_TIMEOUT] = 7,     [OUTCOME_CRASHED] = 8, [OUTCOME_WRONG] = 9,
    };
    return severities[outcome];
}

gboolean verdict_is_unexpected(Verdict verdict)
{
    return verdict != VERDICT_OK && verdict != VERDICT_EXPECTED_FAILURE;
}

Cell *cell_copy(const Cell *cell)
{
    return g_memdup2(cell, sizeof *cell);
}

void cell_fail(Cell *cell, Outcome outcome, Stage stage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cell->outcome = outcome;
    cell->stage = stage;
    cell->diagnostic = text_intern(text);
}

void cell_warn(Cell *cell, const char *warning)
{
    if (warning && *warning)
        text_list_add(&cell->warnings, warning);
}

void cell_set_kind(Cell *cell, CellKind kind, const char *name)
{
    cell->kind = kind;
    const char *prefix = cell_is_bench(cell) ? "(bench)" : cell_is_test(cell) ? "(test)" : "(build)";
    g_autofree char *shown = g_strjoin(" ", prefix, name, NULL);
    cell->key[AXIS_KERNEL] = text_intern(shown);
}

gboolean cell_is_bench(const Cell *cell)
{
    return cell->kind == KIND_BENCH || cell->kind == KIND_BENCH_KERNEL;
}

gboolean cell_is_test(const Cell *cell)
{
    return cell->kind == KIND_TEST_COMMAND || cell->kind == KIND_TEST;
}

void cell_set_reason(Cell *cell, Reason reason, const char *sentence)
{
    cell->reason_code = reason;
    cell->reason = text_intern(sentence ?: reason_sentence(reason));
}

void cell_add_error(Cell *cell, const char *line)
{
    static const char unstable[] = "(?::\\d+)+(?=[: ,])|\\(\\d+\\)(?=:)|, line \\d+|\\+0x[[:xdigit:]]+|"
                                   "\\S*tmpxft_[[:xdigit:]_]+-\\d+_|\\S*/cc\\w{6}(?=\\.)";
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    g_autofree char *stable = g_strstrip(regex_remove(valid, unstable));
    text_list_add(&cell->errors, *stable ? stable : NULL);
}

static const char *exit_error(int status)
{
    g_autofree char *line = status ? g_strdup_printf("the test command exited with status %d", status) : NULL;
    return text_intern(line);
}

void cell_set_exit_status(Cell *cell, int status, guint failed_tests)
{
    cell->exit_status = status;
    text_list_add(&cell->errors, (guint)status == failed_tests ? NULL : exit_error(status));
}

TextList cell_known_errors(const Cell *cell)
{
    TextList known = cell->errors;
    text_list_add(&known, exit_error(cell->exit_status));
    return known;
}

TextList cell_errors_beyond(const Cell *cell, TextList known)
{
    g_autoptr(GPtrArray) beyond = words_new();
    for (TextList line = cell->errors; line && *line; line++)
        if (!text_list_has(known, *line))
            words_add(beyond, *line, NULL);
    return beyond->len ? text_list_of(words_strv(beyond)) : NULL;
}

TextList cell_new_errors(const Cell *cell)
{
    gboolean known_to_fail = cell->expected_by == EXPECTED_BY_BASELINE && outcome_is_failure(cell->expected);
    return known_to_fail && cell->errors ? cell_errors_beyond(cell, cell->expected_errors) : NULL;
}

Verdict cell_verdict(const Cell *cell)
{
    if (cell->first_outcome && cell->first_outcome != cell->outcome)
        return VERDICT_FLAKY;
    if (outcome_is_failure(cell->outcome))
        return outcome_compared(cell->outcome) == outcome_compared(cell->expected) && !cell_new_errors(cell)
                   ? VERDICT_EXPECTED_FAILURE
                   : VERDICT_UNEXPECTED_FAILURE;
    gboolean put_to_the_test = cell->outcome == OUTCOME_PASSED || outcome_is_unbuilt(cell->expected);
    return outcome_is_failure(cell->expected) && put_to_the_test ? VERDICT_UNEXPECTED_PASS : VERDICT_OK;
}

Evidence cell_evidence(const Cell *cell)
{
    if (!cell->outcome || cell->outcome == OUTCOME_UNSUPPORTED)
        return cell->outcome ? EVIDENCE_UNSUPPORTED : EVIDENCE_NOT_TRIED;
    if (cell->verdict == VERDICT_FLAKY)
        return EVIDENCE_FAILS;
    /* No answer of a timed command is checked. */
    if (cell->outcome == OUTCOME_PASSED && cell_is_bench(cell))
        return EVIDENCE_COMPILES;
    if (cell->outcome == OUTCOME_PASSED)
        return cell->key[AXIS_AS] ? EVIDENCE_RAN_AS : EVIDENCE_RAN;
    return cell->outcome == OUTCOME_BUILT || cell_is_for_other_gpu(cell) ? EVIDENCE_COMPILES : EVIDENCE_FAILS;
}

int cell_cuda(const Cell *cell)
{
    return load_cuda_number(cell->key[AXIS_TOOLKIT]);
}

Target cell_target(const Cell *cell)
{
    Target target;
    return target_parse(cell->key[AXIS_TARGET], &target) ? target : TARGET_HOST;
}

gboolean cell_is_for_other_gpu(const Cell *cell)
{
    return cell->outcome == OUTCOME_NO_LOAD &&
           (cell->cause == CAUSE_NO_IMAGE || cell->cause == CAUSE_PTX_TOO_NEW ||
            cell->cause == CAUSE_DRIVER_TOO_OLD);
}

gboolean cell_is_traced(const Cell *cell)
{
    return (cell->launched || cell->not_launched) && cell->outcome != OUTCOME_NO_LOAD;
}

guint cell_key_hash(gconstpointer cell)
{
    const char *const *key = cell;
    guint hash = 0;
    FOR_EACH_AXIS (axis, AXES_ALL)
        hash = hash * 1000003 + (key[axis] ? g_str_hash(key[axis]) : 0);
    return hash;
}

gboolean cell_key_equal(gconstpointer a, gconstpointer b)
{
    const char *const *left = a, *const *right = b;
    FOR_EACH_AXIS (axis, AXES_ALL)
        if (left[axis] != right[axis] && g_strcmp0(left[axis], right[axis]) != 0)
            return FALSE;
    return TRUE;
}

int cell_key_compare(const Cell *a, const Cell *b)
{
    int order = 0;
    for (Axis axis = 0; order == 0 && axis < AXIS_COUNT; axis++)
        order = a->key[axis] == b->key[axis] ? 0 : axis_value_compare(axis, a->key[axis], b->key[axis]);
    return order;
}

Cell cell_key_on(const Cell *cell, Axes axes)
{
    Cell part = {.kind = axes & AXES(AXIS_KERNEL) ? cell->kind : KIND_SOURCE};
    FOR_EACH_AXIS (axis, axes)
        part.key[axis] = cell->key[axis];
    return part;
}

Cell cell_coarse(const Cell *cell)
{
    Cell coarse = {.kind = cell->kind};
    FOR_EACH_AXIS (axis, AXES_ALL)
        coarse.key[axis] = axis_value_coarse(axis, cell->key[axis]);
    return coarse;
}

const char *cell_as_name(const Cell *cell)
{
    return cell->key[AXIS_PRODUCT] ?: cell->key[AXIS_AS];
}
