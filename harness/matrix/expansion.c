#include "matrix/expansion.h"

#include <string.h>

#include "base/text.h"
#include "matrix/filter.h"
#include "matrix/pretended.h"
#include "matrix/subject.h"

#define CELL_LIMIT 1000000
#define COMBINATION_LIMIT (4 * CELL_LIMIT) /* before `exclude` has its say */

typedef struct {
    const Matrix *matrix;
    Resolver *resolver;
    Selection *selection;
    GPtrArray *excludes, *includes; /* Filter; an include's tests only the axes that options override */
    const GArray *pretended;
    guint cells;

    /* Where the walk is. */
    const Subject *subject;
    GHashTable *units;     /* the subject's, by toolchain id */
    const Filter *include; /* NULL in the matrix's own cells */
    Value choice[AXIS_COUNT];
} Expansion;

static gboolean too_many(GError **error)
{
    return error_set(error, STATUS_INPUT,
                     "the selection passes the limit of 1,000,000 cells in a run; narrow an axis");
}

/* NULL leaves the axis to the subject. */
static const Values *axis_values(const Expansion *expansion, Axis axis)
{
    const Matrix *matrix = expansion->matrix;
    const Values *included = expansion->include ? expansion->include->clause->axes[axis] : NULL;
    if (axis == AXIS_TARGET && expansion->subject->kind == UNIT_HOST_ENTRY)
        return NULL;
    if (axis == AXIS_CONFIG && expansion->subject->kind != UNIT_PROJECT)
        return NULL;
    return included && !matrix->overridden[axis] ? included : matrix->base->axes[axis];
}

static guint choice_count(const Expansion *expansion, Axis axis)
{
    const Values *values = axis_values(expansion, axis);
    return values ? values->len : 1;
}

static const Value *choice_at(const Expansion *expansion, Axis axis, guint i)
{
    const Values *values = axis_values(expansion, axis);
    return values ? values_at(values, i) : &expansion->subject->own[axis];
}

/* Judged by the values as typed, so that a part that is wholly excluded need not be installed. */
static gboolean choice_is_excluded(const Expansion *expansion)
{
    Cell cell = {.key[AXIS_KERNEL] = expansion->subject->name};
    FOR_EACH_AXIS (axis, AXES_TOOLCHAIN)
        cell.key[axis] = expansion->choice[axis].text;
    for (guint i = 0; !expansion->include && i < expansion->excludes->len; i++) {
        Filter *exclude = expansion->excludes->pdata[i];
        if (!exclude->patterns[AXIS_TARGET] && filter_matches_unit(exclude, &cell))
            return exclude->used = TRUE;
    }
    return FALSE;
}

/* Returns whether any target matched. */
static gboolean remove_targets(TargetSet *targets, const Filter *filter, const Cell *cell, gboolean matching)
{
    gboolean unit_matches = filter_matches_unit(filter, cell), any = FALSE;
    for (guint i = targets->len; (unit_matches || !matching) && i-- > 0;) {
        gboolean matches = unit_matches && filter_matches_target(filter, target_set_at(targets, i));
        any |= matches;
        if (matches == matching)
            g_array_remove_index(targets, i);
    }
    return any;
}

/* Archs that are named beside `as` are the build as it is shipped, which then stays as it is. */
static gboolean adds_targets(const Expansion *expansion)
{
    const gboolean *overridden = expansion->matrix->overridden;
    return (expansion->subject->kind == UNIT_CORPUS || expansion->subject->kind == UNIT_SOURCES) &&
           (!axis_values(expansion, AXIS_TARGET) || (overridden[AXIS_AS] && !overridden[AXIS_TARGET]));
}

static TargetSet *choice_targets(const Expansion *expansion, const Toolchain *toolchain, GError **error)
{
    g_autoptr(TargetSet) targets = target_set_new();
    for (guint i = 0; i < choice_count(expansion, AXIS_TARGET); i++) {
        const TargetSet *some = resolver_targets(expansion->resolver, choice_at(expansion, AXIS_TARGET, i),
                                                 toolchain->toolkit, error);
        if (!some)
            return NULL;
        target_set_add_all(targets, some);
    }
    if (adds_targets(expansion))
        pretended_add_targets(targets, expansion->pretended, toolchain->toolkit->targets);
    Cell cell = {.key[AXIS_KERNEL] = expansion->subject->name};
    toolchain_key(toolchain, &cell);
    if (expansion->include)
        remove_targets(targets, expansion->include, &cell, FALSE);
    for (guint i = 0; !expansion->include && i < expansion->excludes->len; i++) {
        Filter *exclude = expansion->excludes->pdata[i];
        exclude->used |= remove_targets(targets, exclude, &cell, TRUE);
    }
    return g_steal_pointer(&targets);
}

static Unit *unit_for(Expansion *expansion, const Toolchain *toolchain)
{
    const Subject *subject = expansion->subject;
    Unit *unit = g_hash_table_lookup(expansion->units, toolchain->id);
    if (unit)
        return unit;
    unit = g_new(Unit, 1);
    *unit = (Unit){
        .kind = subject->kind,
        .name = subject->name,
        .sources = g_ptr_array_ref(subject->sources),
        .toolchain = toolchain,
        .targets = target_set_new(),
        .libraries = subject->needs ? words_strv(subject->needs->libraries) : NULL,
        .needs = subject->kind == UNIT_CORPUS ? subject->needs : NULL,
        .is_kernel = subject->kind == UNIT_CORPUS,
        .linked = subject->linked,
        .project = subject->projects ? g_hash_table_lookup(subject->projects, toolchain->config) : NULL,
        .subject = subject,
    };
    g_hash_table_insert(expansion->units, (char *)toolchain->id, unit);
    g_ptr_array_add(expansion->selection->units, unit);
    return unit;
}

static gboolean add_choice(Expansion *expansion, GError **error)
{
    if (choice_is_excluded(expansion))
        return TRUE;
    const Toolchain *toolchain = resolver_toolchain(expansion->resolver, expansion->choice, error);
    g_autoptr(TargetSet) targets = toolchain ? choice_targets(expansion, toolchain, error) : NULL;
    if (!targets || !targets->len)
        return targets != NULL;
    Unit *unit = unit_for(expansion, toolchain);
    if (unit->project && unit->project->force_arch && !target_set_at(targets, 0).arch)
        return error_set(error, STATUS_INPUT, "%s: no targets are named to force; add --arch or `arch`",
                         expansion->matrix->force_arch.where);
    if (unit->toolchain != toolchain)
        return resolver_refuse_same_key(unit->toolchain, toolchain, error);
    expansion->cells -= unit->targets->len;
    target_set_add_all(unit->targets, targets);
    expansion->cells += unit->targets->len;
    return expansion->cells <= CELL_LIMIT || too_many(error);
}

static gboolean walk_axes(Expansion *expansion, Axis axis, GError **error)
{
    axis = axis_next(AXES_TOOLCHAIN, axis);
    if (axis == AXIS_COUNT)
        return add_choice(expansion, error);
    for (guint i = 0; i < choice_count(expansion, axis); i++) {
        expansion->choice[axis] = *choice_at(expansion, axis, i);
        if (!walk_axes(expansion, axis + 1, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean any_glob_matches(const Values *globs, const Subject *subject)
{
    for (guint i = 0; globs && i < globs->len; i++)
        if (axis_value_matches(AXIS_KERNEL, subject->name, values_at(globs, i)->text))
            return TRUE;
    return !globs;
}

/* Moves the walk to a subject in the matrix's own cells (clause 0) or an include's. FALSE if it has none. */
static gboolean enter(Expansion *expansion, const Subject *subject, guint clause)
{
    const Matrix *matrix = expansion->matrix;
    expansion->subject = subject;
    expansion->include = clause ? expansion->includes->pdata[clause - 1] : NULL;
    if (clause && expansion->include->clause->axes[AXIS_CONFIG] && subject->kind != UNIT_PROJECT)
        return FALSE;
    const Values *globs = clause ? expansion->include->clause->axes[AXIS_KERNEL] : NULL;
    if (!globs && subject->kind == UNIT_CORPUS)
        globs = matrix->base->axes[AXIS_KERNEL];
    return any_glob_matches(globs, subject) && any_glob_matches(matrix->selected, subject);
}

/* Keeps a huge matrix from being walked only to be refused. */
static gboolean check_size(Expansion *expansion, const GPtrArray *subjects, GError **error)
{
    double total = 0,
           limit = expansion->excludes->len || expansion->includes->len ? COMBINATION_LIMIT : CELL_LIMIT;
    for (guint i = 0; i < subjects->len && total <= limit; i++) {
        for (guint clause = 0; clause <= expansion->includes->len; clause++) {
            double count = enter(expansion, subjects->pdata[i], clause);
            FOR_EACH_AXIS (axis, AXES_TOOLCHAIN | AXES(AXIS_TARGET))
                count *= choice_count(expansion, axis);
            total += count;
        }
    }
    return total <= limit || too_many(error);
}

static gboolean walk(Expansion *expansion, const GPtrArray *subjects, GError **error)
{
    for (guint i = 0; i < subjects->len; i++) {
        g_hash_table_remove_all(expansion->units);
        for (guint clause = 0; clause <= expansion->includes->len; clause++)
            if (enter(expansion, subjects->pdata[i], clause) && !walk_axes(expansion, 0, error))
                return FALSE;
    }
    return TRUE;
}

static GPtrArray *make_filters(const GPtrArray *clauses, const gboolean *only, Resolver *resolver,
                               GError **error)
{
    g_autoptr(GPtrArray) filters = g_ptr_array_new_with_free_func(filter_free);
    for (guint i = 0; i < clauses->len; i++) {
        Filter *filter = filter_new(clauses->pdata[i], only, resolver, error);
        if (!filter)
            return NULL;
        g_ptr_array_add(filters, filter);
    }
    return g_steal_pointer(&filters);
}

static gboolean matches_a_cell(const Filter *filter, const GPtrArray *units)
{
    for (guint i = 0; i < units->len; i++) {
        const Unit *unit = units->pdata[i];
        Cell cell = {.key[AXIS_KERNEL] = unit->name};
        toolchain_key(unit->toolchain, &cell);
        if (!filter_matches_unit(filter, &cell))
            continue;
        for (guint j = 0; j < unit->targets->len; j++)
            if (filter_matches_target(filter, target_set_at(unit->targets, j)))
                return TRUE;
    }
    return FALSE;
}

/* An item that matches nothing is often a slip, unless an option has narrowed an axis that it names. */
static void note_unused(const GPtrArray *filters, const char *key, const Matrix *matrix, Selection *selection)
{
    for (guint i = 0; i < filters->len; i++) {
        const Filter *filter = filters->pdata[i];
        gboolean narrowed = matrix->selected != NULL;
        FOR_EACH_AXIS (axis, AXES_ALL)
            narrowed |= filter->patterns[axis] && matrix->overridden[axis];
        if (!filter->used && !narrowed)
            words_printf(selection->notes, "%s: this item of `%s` matches no cell", filter->clause->where,
                         key);
    }
}

gboolean expansion_run(const Matrix *matrix, const GPtrArray *subjects, Resolver *resolver,
                       Selection *selection, GError **error)
{
    g_autoptr(GPtrArray) excludes = make_filters(matrix->excludes, NULL, resolver, error);
    g_autoptr(GPtrArray) includes =
        excludes ? make_filters(matrix->includes, matrix->overridden, resolver, error) : NULL;
    g_autoptr(GPtrArray) expects = includes ? make_filters(matrix->expects, NULL, resolver, error) : NULL;
    g_autoptr(GHashTable) units = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pretended = expects ? pretended_parse(selection->as, NULL, error) : NULL;
    Expansion expansion = {matrix, resolver, selection, excludes, includes, pretended, .units = units};
    if (!pretended || !check_size(&expansion, subjects, error) || !walk(&expansion, subjects, error))
        return FALSE;
    for (guint i = 0; i < expects->len; i++) {
        Filter *expect = expects->pdata[i];
        if (!filter_add_rules(expect, selection->rules, error))
            return FALSE;
        expect->used = matches_a_cell(expect, selection->units);
    }
    selection->matrix_file = matrix->found;
    selection->named_file = matrix->named;
    if (matrix->found)
        words_printf(selection->notes, "read %s", matrix->found);
    note_unused(excludes, "exclude", matrix, selection);
    note_unused(expects, "expect", matrix, selection);
    return TRUE;
}
