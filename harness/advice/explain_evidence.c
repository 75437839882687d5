/* Advice that rests on evidence: the table of names, the cells that work, and what --diagnose tried. */
#include <stdlib.h>
#include <string.h>

#include "advice/explain_advice.h"
#include "base/regex.h"
#include "base/text.h"
#include "causes/neighbours.h"
#include "causes/phrases.h"
#include "cuda/facts.h"
#include "results/key_wording.h"

/* "CUDA 13.0", or "CCCL 3.0 (CUDA 13.0)". */
static char *release_words(const Name *name, int cuda)
{
    const char *cccl = name_is_cccl(name) ? names_cccl_of(cuda) : NULL;
    return cccl ? g_strdup_printf("CCCL %s (CUDA %s)", cccl, facts_cuda_name(cuda))
                : g_strdup_printf("CUDA %s", facts_cuda_name(cuda));
}

static char *name_words(const Name *name)
{
    static const char *const kinds[][3] = {{"nvcc:", "nvcc's option ", ""},
                                           {"ptxas:", "ptxas's option ", ""},
                                           {"ptx:", "PTX's ", ""},
                                           {"device:", "", " in device code"}};
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_str_has_prefix(name->name, kinds[i][0]))
            continue;
        g_autofree char *rest = g_strdup(name->name + strlen(kinds[i][0]));
        return name->target ? g_strdup_printf("`%s` for %s", g_strdelimit(rest, "_", ' '), name->target)
                            : g_strconcat(kinds[i][1], rest, kinds[i][2], NULL);
    }
    return g_strdup(name->name);
}

int explain_turning_point(const Failure *failure)
{
    const Name *name = failure->name;
    switch (failure->standing) {
    case STANDING_REMOVED:
        return name->removed;
    case STANDING_NOT_YET:
        return name->added;
    case STANDING_CHANGED:
    case STANDING_WILL_CHANGE:
        return name->changed;
    case STANDING_DEPRECATED:
        return name->deprecated;
    default:
        return 0;
    }
}

void explain_history(GPtrArray *lines, const Failure *failure)
{
    static const char *const verbs[] = {
        [STANDING_REMOVED] = "was removed in",
        [STANDING_NOT_YET] = "came with",
        [STANDING_CHANGED] = "has other parameters from",
        [STANDING_WILL_CHANGE] = "has other parameters from",
        [STANDING_DEPRECATED] = "is deprecated from",
    };
    if (!failure->standing)
        return;
    g_autofree char *name = name_words(failure->name);
    int turn = explain_turning_point(failure);
    g_autofree char *release = turn ? release_words(failure->name, turn) : NULL;
    /* The table cannot tell how long before its first toolkit something was deprecated. */
    if (turn && (failure->standing != STANDING_DEPRECATED || names_toolkit_before(turn)))
        words_printf(lines, "%s %s %s.", name, verbs[failure->standing], release);
    if (failure->standing == STANDING_DEPRECATED && failure->name->removed)
        words_printf(lines, "CUDA %s removes %s.", facts_cuda_name(failure->name->removed), name);
    if (failure->standing == STANDING_NOT_INCLUDED)
        words_printf(lines, "%s is declared in <%s>, which this file does not reach.", name,
                     failure->name->header);
}

static gboolean fix_by_history(GPtrArray *lines, const Failure *failure)
{
    const Name *name = failure->name;
    int turn = explain_turning_point(failure), before = names_toolkit_before(turn);
    gboolean too_new = standing_cause(failure->standing) == CAUSE_API_TOO_NEW;
    if (failure->standing == STANDING_NOT_INCLUDED)
        words_printf(lines, "Add #include <%s>.", name->header);
    else if (failure->standing && failure->standing != STANDING_NOT_YET && name->replacement)
        words_add(lines, name->replacement, NULL);
    else if (failure->standing && !too_new)
        words_add(lines,
                  failure->standing == STANDING_CHANGED
                      ? "Pass what its declaration now asks for."
                      : "Move to its replacement, which the release notes name.",
                  NULL);
    g_autofree char *release = turn ? release_words(name, too_new ? turn : before) : NULL;
    if (too_new)
        words_printf(lines, "Use %s or later, or %s.", release,
                     strstr(name->name, "nvcc:std=") ? "an older standard"
                     : regex_matches(name->name, "^(?:nvcc|ptxas):")
                         ? "pass it only to those versions"
                         : "put the code under a version test with a fallback");
    else if (before)
        words_printf(lines, "Or stay with %s or earlier.", release);
    return failure->standing != STANDING_NONE;
}

static char *trial_words(const Trial *trial, const Cell *cell)
{
    if (trial_axis(trial) == AXIS_FLAGS)
        return g_strconcat(trial->change == CHANGE_ADD_FLAG ? "adding " : "dropping ", trial->value, NULL);
    Cell changed = trial_as_cell(trial, cell);
    return wording_axes(&changed, AXES(trial_axis(trial)) | (trial->host_cxx ? AXES(AXIS_HOST_CXX) : 0));
}

/* Lower is a better cure; negative is none. Other archs and toolkits have advice of their own. */
static int cure_rank(const Trial *trial, const Failure *failure)
{
    const Cell *cell = failure->cell;
    const Hint *hint = failure->symptom.hint;
    Cell changed = trial_as_cell(trial, cell);
    switch (trial->change) {
    case CHANGE_ADD_FLAG:
        if (strstr(trial->value, "-include ") || strstr(trial->value, "allow-unsupported"))
            return -1;
        return hint && g_strcmp0(hint->flag, trial->value) == 0 ? 0 : 400;
    case CHANGE_TARGET:
        return cell_target(&changed).arch == cell_target(cell).arch
                   ? 100 + (cell_target(&changed).suffix == 'a')
                   : -1;
    case CHANGE_STD:
        return 200 + abs((int)strtol(trial->value, NULL, 10) - cell_standard(cell));
    case CHANGE_DROP_FLAG:
        return cell->cause == CAUSE_UNKNOWN_FLAG || cell->cause == CAUSE_TOOLKIT_MISMATCH ? 50 : 500;
    case CHANGE_HOST_CXX:
        return 300 + !g_str_has_prefix(trial->value, "gcc");
    case CHANGE_CUB:
        return strcmp(trial->value, "bundled") == 0 ? 150 : 600;
    default:
        return -1;
    }
}

static gboolean fix_by_trial(GPtrArray *lines, const Failure *failure)
{
    static const char *const actions[] = {
        [CHANGE_CUB] = "Use CUB %s (--cub)",
        [CHANGE_HOST_CXX] = "Use the host compiler %s (--host-cxx, or nvcc's -ccbin)",
        [CHANGE_STD] = "Compile as C++%s (-std=c++%s)",
        [CHANGE_TARGET] = "Build for %s",
        [CHANGE_ADD_FLAG] = "Add the flag %s",
        [CHANGE_DROP_FLAG] = "Remove the flag %s",
    };
    const Trial *best = NULL;
    FOR_EACH_TRIAL (trial, failure->tried ? failure->tried->trials : NULL)
        if (trial_builds(trial) && cure_rank(trial, failure) >= 0 &&
            (!best || cure_rank(trial, failure) < cure_rank(best, failure)))
            best = trial;
    if (!best)
        return FALSE;
    g_autoptr(GString) action = g_string_new(actions[best->change]);
    g_string_replace(action, "%s", best->value, best->change == CHANGE_STD ? 2 : 1);
    if (lines->len > 0)
        *action->str = g_ascii_tolower(*action->str);
    words_printf(lines, "%s%s: it builds then.", lines->len > 0 ? "Or " : "", action->str);
    return TRUE;
}

static gboolean fix_by_hint(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->cell;
    const char *advice = failure->symptom.hint ? failure->symptom.hint->advice : NULL;
    if (!cell_target(cell).arch && version_compare(cell->key[AXIS_TOOLKIT], "13") >= 0 &&
        regex_matches(cell->diagnostic, NO_HEADER_AS("(?:cub|thrust|cuda)/\\S+")))
        advice =
            "From CUDA 13, CCCL's headers are in the toolkit's include/cccl, which nvcc searches and a host "
            "compiler does not. Add that folder with -I, or link CMake's CCCL::CCCL.";
    words_add(lines, advice, NULL);
    return advice != NULL;
}

static gboolean fix_other_toolkit(GPtrArray *lines, const Cell *cell)
{
    const char *flag = cell->other_toolkit.flag;
    g_autofree char *version =
        cell->other_toolkit.cuda ? g_strconcat("CUDA ", cell->other_toolkit.cuda, NULL) : NULL;
    if (flag)
        words_printf(lines, "Remove the flag %s, which is %s's: nvcc %s finds its own files.", flag,
                     version ? version : "another toolkit", cell->key[AXIS_TOOLKIT]);
    return flag != NULL;
}

gboolean explain_cure(GPtrArray *lines, const Failure *failure, gboolean settled)
{
    if (fix_other_toolkit(lines, failure->cell))
        return TRUE;
    const Hint *hint = failure->symptom.hint;
    gboolean cured = settled || fix_by_history(lines, failure) || fix_by_hint(lines, failure);
    cured |= fix_by_trial(lines, failure);
    if (cured || !hint)
        return cured;
    FOR_EACH_TRIAL (trial, failure->tried ? failure->tried->trials : NULL)
        if (trial->outcome && strcmp(trial->value, hint->flag) == 0)
            return FALSE;
    words_printf(lines, "Add the flag %s.", hint->flag);
    return TRUE;
}

static int compare_versions(gconstpointer a, gconstpointer b)
{
    return version_compare(*(char *const *)a, *(char *const *)b);
}

static void add_toolkits(GString *line, const char *age, GPtrArray *versions)
{
    g_ptr_array_sort(versions, compare_versions);
    g_autofree char *list = words_join(", ", versions);
    if (versions->len > 0)
        g_string_append_printf(line, "%s the %s CUDA %s", line->len ? ", and" : "", age, list);
}

gboolean explain_other_toolkits(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->cell;
    g_autoptr(GPtrArray) older = words_new(), newer = words_new();
    /* The default host compiler follows the toolkit, so one that differs counts where the cell's own does
     * not. */
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (int same_cxx = TRUE; same_cxx >= FALSE; same_cxx--) {
        Axes fixed = AXES_BUILD & ~AXES(AXIS_TOOLKIT) & ~(same_cxx ? 0 : AXES(AXIS_HOST_CXX));
        for (guint i = 0; i < failure->siblings->len; i++) {
            const Cell *other = failure->siblings->pdata[i];
            const char *toolkit = other->key[AXIS_TOOLKIT];
            if (toolkit != cell->key[AXIS_TOOLKIT] && axes_agree(fixed, cell, other) &&
                explain_works(cell, other) && g_hash_table_add(listed, (gpointer)toolkit))
                words_printf(version_compare(toolkit, cell->key[AXIS_TOOLKIT]) < 0 ? older : newer, "%s%s%s",
                             toolkit, same_cxx ? "" : " with ", same_cxx ? "" : other->key[AXIS_HOST_CXX]);
        }
    }
    g_autoptr(GString) line = g_string_new(NULL);
    add_toolkits(line, "older", older);
    add_toolkits(line, "newer", newer);
    if (line->len && cell_target(cell).arch)
        words_printf(lines, "As it is, it builds for %s with%s.", cell->key[AXIS_TARGET], line->str);
    else if (line->len)
        words_printf(lines, "As it is, it builds with%s.", line->str);
    return line->len > 0;
}

static void add_those_that_build(GPtrArray *lines, const Cell *cell, Change change)
{
    g_autoptr(GPtrArray) values = words_new();
    FOR_EACH_TRIAL (trial, cell->trials)
        if (trial->change == change && trial_builds(trial))
            g_ptr_array_add(values, trial_words(trial, cell));
    g_autofree char *list = words_join("; ", values);
    if (values->len > 0)
        words_printf(lines, "Builds: %s", list);
}

void explain_tried(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->tried;
    if (!cell)
        return;
    if (!cell->trials->change) {
        words_add(lines, "Nothing, since no single change bears on this failure.", NULL);
        return;
    }
    guint built = 0, failed = 0, left = 0;
    FOR_EACH_TRIAL (trial, cell->trials)
        *(trial_builds(trial) ? &built : trial->outcome ? &failed : &left) += 1;
    g_autofree char *count = wording_count(built + failed, "single change");
    g_autofree char *name = cell == failure->cell ? NULL : wording_name(cell);
    words_printf(lines, "%s%s%s; %u build%s.", count, name ? " to " : "", name ? name : "", built,
                 built == 1 ? "s" : "");
    for (Change change = CHANGE_TOOLKIT; change <= CHANGE_DROP_FLAG; change++)
        add_those_that_build(lines, cell, change);
    if (left)
        words_printf(lines, "The time ran out before %u more.", left);
}
