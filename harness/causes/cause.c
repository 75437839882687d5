#include "causes/cause.h"

#include <string.h>

#include "base/regex.h"
#include "base/text.h"
#include "causes/failures.h"
#include "causes/neighbours.h"
#include "causes/symptom.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "results/merge.h"

typedef struct {
    Neighbours *neighbours;
    const Trial *trials;  /* made on a cell with the same failure, or NULL */
    GHashTable *symptoms; /* by diagnostic, since a unit's cells mostly share one */
} Clues;

static WorksWith look(const Clues *clues, const Cell *cell, Look direction)
{
    return neighbours_look(clues->neighbours, cell, clues->trials, direction);
}

/* CAUSE_NONE unless it works on one side only: a failure between two working versions is no plain story. */
static Cause by_age(WorksWith works, Cause if_older, Cause if_newer)
{
    return works.older == works.newer ? CAUSE_NONE : works.older ? if_older : if_newer;
}

static Cause cause_of_refusal(const Cell *cell, Target target, const Clues *clues)
{
    static const Cause causes[REFUSAL_NO_SUCH_ARCH + 1] = {
        [REFUSAL_DROPPED] = CAUSE_ARCH_DROPPED,
        [REFUSAL_TOO_NEW] = CAUSE_ARCH_TOO_NEW,
        [REFUSAL_RENAMED] = CAUSE_ARCH_RENAMED,
    };
    Cause known = causes[facts_refusal(cell_cuda(cell), target, NULL)];
    return known ? known : by_age(look(clues, cell, LOOK_TOOLKIT), CAUSE_ARCH_DROPPED, CAUSE_ARCH_TOO_NEW);
}

/* CCCL supports the toolkit's own version or a newer one, and always one version of Thrust and CUB. */
static gboolean has_stray_cub(const Cell *cell)
{
    const ToolkitFacts *toolkit = facts_toolkit(cell_cuda(cell));
    const char *cub = cell_cub_version(cell);
    gboolean not_bundled = cell->cub_path || strcmp(cell->key[AXIS_CUB], "bundled") != 0;
    return cub && ((cell->thrust_version && version_compare(cub, cell->thrust_version) != 0) ||
                   (not_bundled && toolkit && toolkit->cub && version_compare(cub, toolkit->cub) < 0));
}

static Cause cause_by_version(const Cell *cell, const Symptom *symptom, const Clues *clues)
{
    /* CUDA 13 moved CCCL's headers out of a host compiler's sight, without removing them. */
    if (!symptom->about_api || (symptom->suggested == CAUSE_LIBRARY_MISSING && !cell_target(cell).arch))
        return CAUSE_NONE;
    WorksWith works = look(clues, cell, LOOK_CUB);
    if (!works.older && !works.newer)
        works = look(clues, cell, LOOK_TOOLKIT);
    /* With the target changed as well, only a name that is plainly the API's can be put down to the toolkit.
     */
    if (!works.any && symptom->suggested == CAUSE_API_MISSING)
        works = look(clues, cell, LOOK_TOOLKIT_WIDELY);
    return by_age(works, CAUSE_API_REMOVED, CAUSE_API_TOO_NEW);
}

/* An error that is neither about an API nor the author's own, and that another toolkit does not give. If
 * another CUB mends it too, this nvcc is not at fault. */
static Cause cause_by_toolkit(const Cell *cell, const Symptom *symptom, const Clues *clues)
{
    gboolean unexplained = !symptom->about_api && !symptom->hint && !symptom->standard &&
                           !symptom->suggested && !(symptom->tool & (TOOL_AUTHOR | TOOL_HEADER)) &&
                           cell->kind == KIND_SOURCE;
    return unexplained && look(clues, cell, LOOK_TOOLKIT).any && !look(clues, cell, LOOK_CUB).any
               ? CAUSE_COMPILER_VERSION
               : CAUSE_NONE;
}

/* Dropping one's own macro or an include folder may only leave the code out, and a forced include stands for
 * one that the code lacks. */
static gboolean wants_other_flags(const Symptom *symptom, const Clues *clues)
{
    FOR_EACH_TRIAL (trial, symptom->tool == TOOL_AUTHOR ? NULL : clues->trials)
        if (trial_builds(trial) && trial_axis(trial) == AXIS_FLAGS &&
            !regex_matches(trial->value, trial->change == CHANGE_ADD_FLAG ? "^-include "
                                                                          : "^'?-(?:[DU](?!__CUDA)|I|i[ns])"))
            return TRUE;
    return !clues->trials && symptom->hint && symptom->hint->flag && !symptom->hint->advice;
}

/* The host compiler takes this code from another nvcc, so this nvcc spoils it. An error in the host
 * compiler's own headers means only that they are too new for this nvcc. */
static gboolean clears_host_compiler(const Cell *cell, const Clues *clues)
{
    return look(clues, cell, LOOK_TOOLKIT_ALONE).any &&
           !regex_matches(cell->diagnostic, "(?m)^\\S*/(?:include/c\\+\\+|lib/(?:gcc|clang))/\\S+ error");
}

static Cause cause_of_build(const Cell *cell, const Symptom *symptom, const Clues *clues)
{
    gboolean cub_at_fault = symptom->in_cccl && has_stray_cub(cell);
    if (symptom->stated == CAUSE_REDEFINITION && cub_at_fault)
        return CAUSE_CUB_MISMATCH;
    const Name *name;
    Cause history =
        cub_at_fault ? CAUSE_NONE : standing_cause(mentions_standing(&symptom->mentions, cell, &name));
    /* ptxas blames the target for what it has only not yet learnt to do there. */
    if (symptom->stated == CAUSE_NEEDS_ARCH && symptom->tool == TOOL_PTXAS &&
        look(clues, cell, LOOK_TOOLKIT).newer)
        return CAUSE_API_TOO_NEW;
    if (history && (!symptom->stated || symptom->stated == CAUSE_NEEDS_ARCH ||
                    symptom->stated == CAUSE_LIBRARY_MISSING || symptom->stated == CAUSE_LINK))
        return history;
    if (setup_rule(&symptom->setup, cell))
        return symptom->setup.rule->cause;
    if (symptom->stated)
        return symptom->stated;
    if (cell->stage == STAGE_LINK)
        return CAUSE_LINK;
    if (feature_is_absent(symptom->feature, cell_target(cell).arch) ||
        (symptom->feature && cell->script.archs == ARCHS_LOWER_PTX))
        return CAUSE_NEEDS_ARCH;

    Cause version = cause_by_version(cell, symptom, clues);
    if (symptom->suggested == CAUSE_LIBRARY_MISSING)
        return version ? version : CAUSE_LIBRARY_MISSING;
    /* Code under `#if __CUDA_ARCH__ >= N` that another toolkit builds suits its target well enough. */
    version = version ?: cause_by_toolkit(cell, symptom, clues);
    WorksWith target = look(clues, cell, LOOK_TARGET);
    if (target.any)
        return version == CAUSE_COMPILER_VERSION || (version && !target.newer) ? version : CAUSE_NEEDS_ARCH;
    if (cub_at_fault)
        return CAUSE_CUB_MISMATCH;
    if (symptom->standard > cell_standard(cell) || look(clues, cell, LOOK_STD).any)
        return CAUSE_CXX_STANDARD;
    if (look(clues, cell, LOOK_HOST_CXX).any &&
        !(version == CAUSE_COMPILER_VERSION && clears_host_compiler(cell, clues)))
        return CAUSE_HOST_COMPILER;
    return version ?: wants_other_flags(symptom, clues) ? CAUSE_NEEDS_FLAG : symptom->suggested;
}

/* Code that does not suit a target is no fault if the project never meant to build that target. */
static Cause with_arch_source(Cause cause, ArchSource archs)
{
    if (cause != CAUSE_NEEDS_ARCH || archs < ARCHS_ALL)
        return cause;
    return archs < ARCHS_SET_LATE ? CAUSE_ARCH_DEFAULT : CAUSE_ARCH_LIST;
}

static Cause cause_of_run(const Cell *cell, const Clues *clues)
{
    Cause stated = symptom_of_run(cell);
    if (stated)
        return stated;
    if (cell->outcome == OUTCOME_NO_LOAD) {
        /* Drivers have several vague errors for a refusal that the load rules foresee. */
        if (cell->expected_cause == CAUSE_DRIVER_TOO_OLD)
            return CAUSE_DRIVER_TOO_OLD;
        gboolean misfit =
            cell->gpu_arch && load_predict(cell_target(cell), 0, cell->gpu_arch, 0) == LOAD_NO_IMAGE;
        return misfit ? CAUSE_NO_IMAGE : CAUSE_NONE;
    }
    /* A compiler may have run within the test. */
    int as = cell->key[AXIS_AS] && cell->diagnostic ? load_arch_number(cell->key[AXIS_AS]) : 0;
    if (as && feature_is_absent(symptom_of_build(cell).feature, as))
        return CAUSE_NEEDS_ARCH;
    WorksWith passes = look(clues, cell, LOOK_TARGET_PASSING);
    gboolean steady = cell->verdict != VERDICT_FLAKY && cell->outcome != OUTCOME_TIMEOUT;
    return steady ? by_age(passes, CAUSE_NEEDS_ARCH, CAUSE_NEEDS_ARCH) : CAUSE_NONE;
}

static Cause cause_of_configuring(const Cell *cell)
{
    if (cell->other_toolkit.found)
        return CAUSE_TOOLKIT_MISMATCH;
    Setup setup = setup_find(cell);
    return setup_rule(&setup, cell) ? setup.rule->cause : symptom_of_configuring(cell->diagnostic) ?: CAUSE_CONFIGURE;
}

static const Symptom *symptom_of(const Cell *cell, GHashTable *symptoms)
{
    const char *words = cell->other_toolkit.found ?: cell->diagnostic;
    Symptom *symptom = g_hash_table_lookup(symptoms, words);
    if (!symptom) {
        symptom = g_new(Symptom, 1);
        *symptom = symptom_of_build(cell);
        g_hash_table_insert(symptoms, (gpointer)words, symptom);
    }
    return symptom;
}

static Cause cause_of(const Cell *cell, const Clues *clues)
{
    if (!outcome_is_failure(cell->outcome))
        return CAUSE_NONE;
    Cause cause;
    Target refused = setup_refused_target(cell);
    if (refused.arch || cell->outcome == OUTCOME_UNSUPPORTED)
        cause = cause_of_refusal(cell, refused, clues);
    else if (cell->stage == STAGE_CONFIGURE)
        cause = cause_of_configuring(cell);
    else if (!cell->diagnostic && !cell->cuda_error && cell->cause && cell->cause != CAUSE_OTHER)
        cause = cell->cause; /* the record has nothing to work it out again from */
    else if (outcome_is_unbuilt(cell->outcome))
        cause = with_arch_source(cause_of_build(cell, symptom_of(cell, clues->symptoms), clues),
                                 cell->script.archs);
    else
        cause = cause_of_run(cell, clues);
    return cause ? cause : CAUSE_OTHER;
}

Cause cause_provisional(const Cell *cell)
{
    g_autoptr(Neighbours) nobody = neighbours_new(NULL, 0);
    g_autoptr(GHashTable) symptoms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return cause_of(cell, &(Clues){nobody, NULL, symptoms});
}

/* A project's build that fails in a source has that source's diagnostic. The two are one fault. */
static void pass_on_to_builds(GPtrArray *cells)
{
    for (guint i = 0; i < cells->len; i++) {
        Cell *build = cells->pdata[i];
        for (guint j = 0; build->diagnostic && build->kind == KIND_BUILD && j < cells->len; j++) {
            const Cell *source = cells->pdata[j];
            if (source->diagnostic == build->diagnostic && source->kind != KIND_BUILD && source->cause &&
                source->key[AXIS_TOOLKIT] == build->key[AXIS_TOOLKIT]) {
                build->cause = source->cause;
                break;
            }
        }
    }
}

void causes_assign(GPtrArray *cells)
{
    g_autoptr(GHashTable) symptoms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) tried = failures_index_tried(cells);
    Cell **all = (Cell **)cells->pdata;
    for (guint start = 0, end = 0; start < cells->len; start = end) {
        while (end < cells->len && strcmp(all[end]->key[AXIS_KERNEL], all[start]->key[AXIS_KERNEL]) == 0)
            end++;
        g_autoptr(Neighbours) neighbours = neighbours_new(all + start, end - start);
        for (guint i = start; i < end; i++) {
            const Cell *like = failures_find_tried(tried, all[i]);
            all[i]->cause = cause_of(all[i], &(Clues){neighbours, like ? like->trials : NULL, symptoms});
        }
    }
    pass_on_to_builds(cells);
}

Results *causes_load(char *const *paths, GError **error)
{
    Results *results = results_load(paths, error);
    for (const Results *side = results; side; side = side->base)
        causes_assign(side->cells);
    return results;
}
