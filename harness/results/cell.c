#include "results/cell.h"

#include <string.h>

#include "base/text.h"
#include "cuda/target.h"

static const char *const axis_names[AXIS_COUNT] = {
    [AXIS_KERNEL] = "kernel",     [AXIS_TOOLKIT] = "toolkit", [AXIS_CUB] = "cub",
    [AXIS_HOST_CXX] = "host_cxx", [AXIS_STD] = "std",         [AXIS_FLAGS] = "flags",
    [AXIS_TARGET] = "target",     [AXIS_GPU] = "gpu",
};

static const char *const axis_aliases[AXIS_COUNT] = {[AXIS_HOST_CXX] = "host-cxx", [AXIS_TARGET] = "arch"};

static const char *const outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_UNSUPPORTED] = "unsupported", [OUTCOME_BUILD_FAILED] = "build-failed",
    [OUTCOME_BAD_PTX] = "bad-ptx",         [OUTCOME_BUILT] = "built",
    [OUTCOME_NO_LOAD] = "no-load",         [OUTCOME_WRONG] = "wrong",
    [OUTCOME_CRASHED] = "crashed",         [OUTCOME_TIMEOUT] = "timeout",
    [OUTCOME_PASSED] = "passed",
};

static const char *const cause_names[CAUSE_COUNT] = {
    [CAUSE_ARCH_DROPPED] = "arch-dropped",
    [CAUSE_ARCH_TOO_NEW] = "arch-too-new",
    [CAUSE_ARCH_RENAMED] = "arch-renamed",
    [CAUSE_NEEDS_ARCH] = "needs-arch",
    [CAUSE_RESOURCE_LIMIT] = "resource-limit",
    [CAUSE_HOST_COMPILER] = "host-compiler",
    [CAUSE_CUB_MISMATCH] = "cub-mismatch",
    [CAUSE_CXX_STANDARD] = "cxx-standard",
    [CAUSE_UNKNOWN_FLAG] = "unknown-flag",
    [CAUSE_REDEFINITION] = "redefinition",
    [CAUSE_API_REMOVED] = "api-removed",
    [CAUSE_API_TOO_NEW] = "api-too-new",
    [CAUSE_API_MISSING] = "api-missing",
    [CAUSE_LIBRARY_MISSING] = "library-missing",
    [CAUSE_LINK] = "link",
    [CAUSE_COMPILER_CRASH] = "compiler-crash",
    [CAUSE_NO_IMAGE] = "no-image",
    [CAUSE_PTX_TOO_NEW] = "ptx-too-new",
    [CAUSE_DRIVER_TOO_OLD] = "driver-too-old",
    [CAUSE_OTHER] = "other",
};

static const char *const verdict_names[VERDICT_COUNT] = {
    [VERDICT_OK] = "ok",
    [VERDICT_EXPECTED_FAILURE] = "expected-failure",
    [VERDICT_UNEXPECTED_FAILURE] = "unexpected-failure",
    [VERDICT_UNEXPECTED_PASS] = "unexpected-pass",
    [VERDICT_FLAKY] = "flaky",
};

const char *axis_name(Axis axis)
{
    return axis_names[axis];
}

const char *outcome_name(Outcome outcome)
{
    return outcome_names[outcome];
}

const char *cause_name(Cause cause)
{
    return cause_names[cause];
}

const char *verdict_name(Verdict verdict)
{
    return verdict_names[verdict];
}

static gboolean find_name(const char *const *names, guint count, const char *name, guint *index)
{
    for (guint i = 0; name && i < count; i++)
        if (names[i] && g_ascii_strcasecmp(names[i], name) == 0) {
            *index = i;
            return TRUE;
        }
    return FALSE;
}

gboolean axis_parse(const char *name, Axis *axis, GError **error)
{
    if (find_name(axis_aliases, AXIS_COUNT, name, axis))
        return TRUE;
    int index = TEXT_CHOOSE("axis", name, axis_names, error);
    *axis = (Axis)MAX(index, 0);
    return index >= 0;
}

gboolean outcome_parse(const char *name, Outcome *outcome)
{
    return find_name(outcome_names, OUTCOME_COUNT, name, outcome);
}

gboolean cause_parse(const char *name, Cause *cause)
{
    return find_name(cause_names, CAUSE_COUNT, name, cause);
}

gboolean verdict_parse(const char *name, Verdict *verdict)
{
    return find_name(verdict_names, VERDICT_COUNT, name, verdict);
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

Target cell_target(const Cell *cell)
{
    Target target;
    return target_parse(cell->key[AXIS_TARGET], &target) ? target : TARGET_HOST;
}

gboolean cell_is_foreign(const Cell *cell)
{
    return cell->outcome == OUTCOME_NO_LOAD &&
           (cell->cause == CAUSE_NO_IMAGE || cell->cause == CAUSE_PTX_TOO_NEW ||
            cell->cause == CAUSE_DRIVER_TOO_OLD);
}

guint cell_key_hash(gconstpointer cell)
{
    const char *const *key = cell;
    guint hash = 0;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        hash = hash * 1000003 + (key[axis] ? g_str_hash(key[axis]) : 0);
    return hash;
}

gboolean cell_key_equal(gconstpointer a, gconstpointer b)
{
    const char *const *left = a, *const *right = b;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (g_strcmp0(left[axis], right[axis]) != 0)
            return FALSE;
    return TRUE;
}

int axis_value_compare(Axis axis, const char *a, const char *b)
{
    if (a == b || !a || !b)
        return (a != NULL) - (b != NULL);
    Target left, right;
    if (axis == AXIS_TARGET) {
        gboolean left_known = target_parse(a, &left), right_known = target_parse(b, &right);
        if (left_known || right_known)
            return left_known && right_known ? target_compare(left, right) : right_known - left_known;
    }
    /* "bundled" and "default" come before the numbers. */
    if ((axis == AXIS_CUB || axis == AXIS_STD) && g_ascii_isdigit(*a) != g_ascii_isdigit(*b))
        return g_ascii_isdigit(*a) ? 1 : -1;
    return strverscmp(a, b);
}

int cell_key_compare(const Cell *a, const Cell *b)
{
    int order = 0;
    for (Axis axis = 0; order == 0 && axis < AXIS_COUNT; axis++)
        order = axis_value_compare(axis, a->key[axis], b->key[axis]);
    return order;
}

const char *axis_value_coarse(Axis axis, const char *value)
{
    gboolean versioned = axis == AXIS_TOOLKIT || axis == AXIS_CUB || axis == AXIS_HOST_CXX;
    const char *minor = versioned && value && !strchr(value, '/') ? strchr(value, '.') : NULL;
    const char *patch = minor ? strchr(minor + 1, '.') : NULL;
    g_autofree char *cut = patch ? g_strndup(value, (gsize)(patch - value)) : NULL;
    return text_intern(cut ? cut : value);
}

Cell cell_coarse(const Cell *cell)
{
    Cell coarse = {0};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        coarse.key[axis] = axis_value_coarse(axis, cell->key[axis]);
    return coarse;
}
