/* Advice on how the build is set up: the line of its script, and where its target came from. */
#include <string.h>

#include "advice/arch_source.h"
#include "advice/explain_advice.h"
#include "base/regex.h"
#include "cuda/facts.h"

static void add_taken(GPtrArray *lines, char *text)
{
    if (text)
        g_ptr_array_add(lines, text);
}

static Target target_at_fault(const Cell *cell)
{
    Target refused = setup_refused_target(cell);
    return target_as_cubin(refused.arch ? refused : cell_target(cell));
}

/* Whether the fault lies in which targets are built. */
static gboolean is_about_targets(Cause cause)
{
    return cause == CAUSE_ARCH_DROPPED || cause == CAUSE_ARCH_TOO_NEW || cause == CAUSE_ARCH_RENAMED ||
           cause == CAUSE_ARCH_LIST || cause == CAUSE_ARCH_DEFAULT || cause == CAUSE_NEEDS_ARCH;
}

/* The oldest target that the code is known to suit, or else a common one. */
static Target better_target(const Failure *failure)
{
    const Cell *cell = failure->cell;
    const ToolkitFacts *toolkit = facts_toolkit(cell_cuda(cell));
    g_autofree char *asked =
        regex_capture(cell->diagnostic, "(sm_\\d+) (?:or|and) (?:higher|up|newer|above)");
    Target best = {.arch = failure->symptom.feature ? (guint16)failure->symptom.feature->first : 0};
    if (!best.arch && asked)
        target_parse(asked, &best);
    gboolean stated = best.arch != 0;
    for (guint i = 0; !stated && i < failure->siblings->len; i++) {
        const Cell *other = failure->siblings->pdata[i];
        Target target = target_as_cubin(cell_target(other));
        if (explain_works(cell, other) && target.arch > cell_target(cell).arch &&
            (!best.arch || target_compare(target, best) < 0))
            best = target;
    }
    return best.arch && toolkit && best.arch >= toolkit->default_arch ? best : target_of_arch(80);
}

gboolean explain_setup_cause(GPtrArray *lines, const Failure *failure)
{
    const SetupRule *rule = failure->setup.rule;
    if (!rule)
        return FALSE;
    add_taken(lines, setup_sentence(&failure->setup, rule->why));
    if (rule->removed)
        words_printf(lines, "%s was removed in CUDA %s.", failure->setup.groups[0],
                     facts_cuda_name(rule->removed));
    return TRUE;
}

void explain_arch_source(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->cell;
    /* An error of no known kind may well be that the code does not suit a target that nobody chose. */
    gboolean open = (cell->cause == CAUSE_OTHER || cell->cause == CAUSE_API_MISSING) && !failure->diagnosed &&
                    cell->script.archs >= (failure->brief ? ARCHS_SET_LATE : ARCHS_DEFAULT);
    if (is_about_targets(cell->cause) || open)
        add_taken(lines, arch_source_why(&cell->script, target_at_fault(cell)));
}

const Script *explain_script(const Failure *failure)
{
    const Cell *cell = failure->cell;
    gboolean at_fault = failure->setup.rule || (cell->script.archs && is_about_targets(cell->cause));
    return at_fault && cell->script.text ? &cell->script : NULL;
}

/* nvcc names only the first target that it refuses. */
static void add_range(GPtrArray *lines, const Cell *cell)
{
    int cuda = cell_cuda(cell);
    g_autoptr(TargetSet) accepted = facts_toolkit_targets(cuda);
    if (accepted && (cell->cause == CAUSE_ARCH_DROPPED || cell->cause == CAUSE_ARCH_TOO_NEW))
        words_printf(lines, "For CUDA %s, every arch in the list must be from sm_%d to sm_%d.",
                     facts_cuda_name(cuda), target_set_at(accepted, 0).arch,
                     target_set_at(accepted, accepted->len - 1).arch);
}

gboolean explain_setup_fix(GPtrArray *lines, const Failure *failure)
{
    const Cell *cell = failure->cell;
    const SetupRule *rule = failure->setup.rule;
    const Script *script = explain_script(failure);
    if (script && script->file)
        words_printf(lines, "%s:%d has `%s`.", script->file, script->line, script->text);
    else if (script)
        words_printf(lines, "The build has `%s`.", script->text);
    if (cell->add_line) {
        int command = (int)strcspn(cell->add_line, ","); /* what follows is a sentence */
        words_printf(lines, "This toolkit lacks it. Run `%.*s`%s.", command, cell->add_line,
                     cell->add_line + command);
    }
    /* A toolkit that gains a stub does not thereby have the linker search for it. */
    if (cell->add_line && cell->cause != CAUSE_DRIVER_STUB)
        return TRUE;
    if (rule && is_about_targets(rule->cause)) {
        g_autofree char *fix = arch_source_in_dialect(&cell->script, rule->fix, rule->cmake);
        add_taken(lines, setup_sentence(&failure->setup, fix));
    } else if (rule)
        add_taken(lines,
                  setup_sentence(&failure->setup, (cell->script.cmake ? rule->cmake : NULL) ?: rule->fix));
    else if (cell->script.archs && is_about_targets(cell->cause) && cell->cause != CAUSE_ARCH_RENAMED)
        add_taken(lines, arch_source_fix(&cell->script, target_at_fault(cell), better_target(failure)));
    else
        return FALSE;
    add_range(lines, cell);
    return rule || cell->cause != CAUSE_NEEDS_ARCH;
}
