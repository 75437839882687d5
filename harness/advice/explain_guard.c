/* The boundary between where code works and where it fails, as a preprocessor test. */
#include "advice/explain_advice.h"
#include "base/text.h"
#include "causes/neighbours.h"
#include "results/key_wording.h"

/* Cells that work, or fail as `cell` does, and differ from it only on the `free` axes. */
static GPtrArray *cells_along(const Cell *cell, const GPtrArray *siblings, Axes free)
{
    GPtrArray *line = g_ptr_array_new();
    Axes fixed = AXES_ALL & ~free & ~(cell->key[AXIS_GPU] ? 0 : AXES_RUN);
    for (guint i = 0; i < siblings->len; i++) {
        Cell *other = siblings->pdata[i];
        if (axes_agree(fixed, cell, other) && (explain_works(cell, other) || other->cause == cell->cause))
            g_ptr_array_add(line, other);
    }
    return line;
}

/* Adds a term for each stretch of plain archs that works. */
static void add_arch_ranges(GPtrArray *terms, const TargetSet *tried, const TargetSet *failing)
{
    int from = 0;
    gboolean open = FALSE, failed = FALSE;
    for (guint i = 0; i < tried->len; i++) {
        Target target = target_set_at(tried, i);
        gboolean fails = target_set_has(failing, target);
        if (target.suffix && (!fails || target_set_has(tried, target_of_arch(target.arch))))
            continue;
        if (fails && open && from)
            words_printf(terms, "(__CUDA_ARCH__ >= %d && __CUDA_ARCH__ < %d)", from * 10, target.arch * 10);
        else if (fails && open)
            words_printf(terms, "(defined(__CUDA_ARCH__) && __CUDA_ARCH__ < %d)", target.arch * 10);
        if (!fails && !open)
            from = failed ? target.arch : 0;
        open = !fails;
        failed |= fails;
    }
    if (open)
        words_printf(terms, "__CUDA_ARCH__ >= %d", from * 10);
}

/* Adds a term for each `a` or `f` form that works where its plain arch is not seen to. */
static void add_arch_forms(GPtrArray *terms, const TargetSet *tried, const TargetSet *failing)
{
    for (guint i = 0; i < tried->len; i++) {
        Target target = target_set_at(tried, i), plain = {.arch = target.arch};
        if (!target.suffix || target_set_has(failing, target) ||
            (target_set_has(tried, plain) && !target_set_has(failing, plain)))
            continue;
        if (target.suffix == 'a')
            words_printf(terms, "defined(__CUDA_ARCH_FEAT_SM%d_ALL)", target.arch);
        else
            words_printf(terms, "__CUDA_ARCH_FAMILY_SPECIFIC__ == %d", target.arch * 10);
    }
}

static gboolean guard_by_arch(GPtrArray *lines, const Cell *cell, const GPtrArray *siblings)
{
    g_autoptr(GPtrArray) line = cells_along(cell, siblings, AXES(AXIS_TARGET));
    g_autoptr(TargetSet) tried = target_set_new();
    g_autoptr(TargetSet) failing = target_set_new();
    for (guint i = 0; i < line->len; i++) {
        /* The preprocessor cannot tell PTX from its cubin. */
        Target target = target_as_cubin(cell_target(line->pdata[i]));
        target_set_add(tried, target);
        if (!explain_works(cell, line->pdata[i]))
            target_set_add(failing, target);
    }
    g_autoptr(GPtrArray) terms = words_new();
    add_arch_ranges(terms, tried, failing);
    add_arch_forms(terms, tried, failing);
    if (terms->len == 0)
        return FALSE;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < tried->len; i++)
        if (!target_set_at(tried, i).suffix || tried->len <= 8)
            g_string_append_printf(names, " %s", target_name(target_set_at(tried, i)));
    g_autofree char *test = words_join(" || ", terms);
    words_printf(lines, "#if %s", test);
    words_printf(lines, "That is where it works among the archs tried:%s", names->str);
    return TRUE;
}

static int cub_version_number(const char *version)
{
    guint64 number = 0;
    for (guint64 weight = 100000; version && weight; weight = weight > 100 ? 100 : weight / 100) {
        char *end;
        number += weight * (g_ascii_strtoull(version, &end, 10) % 1000);
        version = *end == '.' ? end + 1 : NULL;
    }
    return (int)number;
}

static int cub_number(const Cell *cell)
{
    return cub_version_number(cell_cub_version(cell));
}

typedef struct {
    const char *macro, *header;
    int (*number)(const Cell *cell); /* the macro's value; 0 if unknown */
    Axis axis;
    Axes free;
} VersionMacro;

typedef struct {
    const Cell *oldest, *newest;
} VersionRange;

static gboolean guard_by_version(GPtrArray *lines, const Cell *cell, const GPtrArray *siblings,
                                 const VersionMacro *version)
{
    g_autoptr(GPtrArray) line = cells_along(cell, siblings, AXES(version->axis) | version->free);
    VersionRange works = {0}, fails = {0};
    for (guint i = 0; i < line->len; i++) {
        const Cell *other = line->pdata[i];
        VersionRange *range = explain_works(cell, other) ? &works : &fails;
        int number = version->number(other);
        if (number && (!range->oldest || number < version->number(range->oldest)))
            range->oldest = other;
        if (number && (!range->newest || number > version->number(range->newest)))
            range->newest = other;
    }
    if (!works.oldest || !fails.oldest)
        return FALSE;
    gboolean added = version->number(fails.newest) < version->number(works.oldest);
    if (!added && version->number(works.newest) >= version->number(fails.oldest))
        return FALSE;
    g_autofree char *good = wording_axes(added ? works.oldest : works.newest, AXES(version->axis));
    g_autofree char *bad = wording_axes(added ? fails.newest : fails.oldest, AXES(version->axis));
    words_printf(lines, "#if %s %s %d", version->macro, added ? ">=" : "<",
                 version->number(added ? works.oldest : fails.oldest));
    words_printf(lines, "It works with %s and fails with %s; the run has no version between.", good, bad);
    words_printf(lines, "The macro comes from <%s>.", version->header);
    return TRUE;
}

/* Two toolkits may bundle different states of one CCCL release. */
static gboolean guard_by_history(GPtrArray *lines, const Failure *failure, const VersionMacro *cub,
                                 const VersionMacro *toolkit)
{
    int turn = explain_turning_point(failure);
    if (!names_toolkit_before(turn) ||
        (failure->cell->cause != CAUSE_API_REMOVED && failure->cell->cause != CAUSE_API_TOO_NEW))
        return FALSE;
    gboolean cccl = name_is_cccl(failure->name) &&
                    g_strcmp0(names_cccl_of(turn), names_cccl_of(names_toolkit_before(turn))) != 0;
    const VersionMacro *version = cccl ? cub : toolkit;
    words_printf(lines, "#if %s %s %d", version->macro,
                 standing_cause(failure->standing) == CAUSE_API_TOO_NEW ? ">=" : "<",
                 cccl ? cub_version_number(names_cccl_of(turn)) : turn);
    words_printf(lines, "The macro comes from <%s>.", version->header);
    return TRUE;
}

void explain_guard(GPtrArray *lines, const Failure *failure)
{
    static const VersionMacro cub = {"CUB_VERSION", "cub/version.cuh", cub_number, AXIS_CUB, 0};
    static const VersionMacro toolkit = {"CUDART_VERSION", "cuda_runtime_api.h", cell_cuda, AXIS_TOOLKIT,
                                         AXES(AXIS_HOST_CXX) | AXES(AXIS_STD)};
    if (guard_by_history(lines, failure, &cub, &toolkit))
        return;
    const Cell *cell = failure->cell;
    const GPtrArray *siblings = failure->siblings;
    Cause cause = cell->cause;
    gboolean either = cause == CAUSE_REDEFINITION || cause == CAUSE_RESOURCE_LIMIT;
    if ((either || cause == CAUSE_NEEDS_ARCH) && guard_by_arch(lines, cell, siblings))
        return;
    if ((either || cause == CAUSE_API_REMOVED || cause == CAUSE_API_TOO_NEW) &&
        !guard_by_version(lines, cell, siblings, &cub))
        guard_by_version(lines, cell, siblings, &toolkit);
}
