#include "causes/setup.h"

#include <string.h>

#include "base/regex.h"
#include "causes/diagnostic.h"
#include "causes/own_words.h"
#include "causes/phrases.h"
#include "cuda/dialect.h"
#include "cuda/facts.h"

/* A line's start, or a word's in a build system's message, whose lines are joined. */
#define NVCC_FATAL "(?<!\\S)nvcc fatal *: "
#define REFUSED(value)                                                                                       \
    NVCC_FATAL "(?|Unsupported gpu architecture '" value "'|Value '" value                                   \
               "' is not defined for option 'gpu-(?:architecture|code)')"

static const SetupRule rules[] = {
#include "causes/setup_archs.def"

#include "causes/setup.def"
};

/* A build system indents and wraps what it says. A compiler indents the source that it quotes, which may hold
 * any words. */
static char *tools_words(const Cell *cell)
{
    g_autofree char *plain = diagnostic_plain(cell->diagnostic);
    const GRegex *layout =
        regex_of(cell->stage == STAGE_CONFIGURE ? "\\s+" : "(?m)^ +(?!File \"|File is ).*");
    return g_regex_replace_literal(layout, plain, -1, 0, " ", 0, NULL);
}

Target setup_refused_target(const Cell *cell)
{
    if (cell->outcome == OUTCOME_UNSUPPORTED)
        return cell_target(cell);
    if (!outcome_is_unbuilt(cell->outcome) || cell->other_toolkit.found ||
        !strstr(cell->diagnostic ?: "", "nvcc fatal"))
        return TARGET_HOST;
    g_autofree char *words = tools_words(cell);
    g_autofree char *name = regex_capture(words, REFUSED("(\\w+)"));
    Target target;
    return name && target_parse(name, &target) && facts_target_plausible(target) ? target : TARGET_HOST;
}

static gboolean starts_with_authors_words(const Cell *cell)
{
    g_autoptr(GArray) errors = diagnostic_errors(cell->diagnostic);
    return errors->len && g_array_index(errors, ToolError, 0).tool == TOOL_AUTHOR;
}

Setup setup_find(const Cell *cell)
{
    Setup setup = {NULL, {"", ""}};
    if (!cell->diagnostic || starts_with_authors_words(cell) || setup_refused_target(cell).arch)
        return setup;
    g_autofree char *words = tools_words(cell);
    for (const SetupRule *rule = rules; rule < rules + G_N_ELEMENTS(rules) && !setup.rule; rule++) {
        g_autoptr(GMatchInfo) match = NULL;
        if ((rule->of_configure && cell->stage != STAGE_CONFIGURE) ||
            (!rule->of_run && !outcome_is_unbuilt(cell->outcome)) ||
            !g_regex_match(regex_of(rule->pattern), words, 0, &match))
            continue;
        setup.rule = rule;
        for (int i = 0; i < (int)G_N_ELEMENTS(setup.groups); i++) {
            g_autofree char *group = g_match_info_fetch(match, i + 1);
            setup.groups[i] = text_intern(group ?: "");
        }
    }
    return setup;
}

const SetupRule *setup_rule(const Setup *setup, const Cell *cell)
{
    const SetupRule *rule = setup->rule;
    return rule && rule->removed <= cell_cuda(cell) ? rule : NULL;
}

/* The archs among the numbers of a mangled list; or an example, if it has none. */
static TargetSet *list_meant(const char *mangled)
{
    TargetSet *targets = target_set_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex_of("(\\d+)[._]?(\\d)([af]?)"), mangled, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_expand_references(match, "sm_\\1\\2\\3", NULL);
        Target target;
        if (target_parse(name, &target) && facts_target_known(target, NULL))
            target_set_add(targets, target);
    }
    if (!targets->len)
        target_set_add(targets, target_of_arch(80));
    arch_list_set_ptx(targets, PTX_HIGHEST);
    return targets;
}

typedef struct {
    const Setup *setup;
    gboolean as_pattern;
} Filling;

static gboolean fill_slot(const GMatchInfo *match, GString *text, gpointer data)
{
    const Filling *filling = data;
    g_autofree char *slot = g_match_info_fetch(match, 1);
    const char *group = filling->setup->groups[*slot == '2'];
    g_autoptr(TargetSet) meant = g_ascii_isdigit(*slot) ? NULL : list_meant(group);
    g_autofree char *value = meant                  ? arch_list_format(meant, slot, NULL)
                             : !filling->as_pattern ? g_strdup(group)
                             : *group               ? g_regex_escape_string(group, -1)
                                                    : g_strdup("(?!)");
    g_string_append(text, value ?: group);
    return FALSE;
}

static char *fill(const char *text, Filling filling)
{
    return g_regex_replace_eval(regex_of("\\{([12]|nvcc|cmake|torch)\\}"), text, -1, 0, 0, fill_slot,
                                &filling, NULL);
}

char *setup_sentence(const Setup *setup, const char *text)
{
    return fill(text, (Filling){setup, FALSE});
}

char *setup_seek(const Setup *setup, const char *pattern)
{
    return fill(pattern, (Filling){setup, TRUE});
}
