#include "causes/mentions.h"

#include <string.h>

#include "base/regex.h"
#include "causes/neighbours.h"
#include "causes/phrases.h"

/* Each pattern's groups fill in `name`, as \1 and \2. */
static const struct {
    Tools tools;
    Complaint complaint;
    const char *pattern, *name;
} spellings[] = {
    {COMPILERS, COMPLAINT_UNKNOWN, "^error: (\\w+) is not a template|no template named '(\\w+)'", "\\1\\2"},
    /* A variable that is not declared may well be called texture. */
    {COMPILERS, COMPLAINT_UNKNOWN, "(?|" UNDECLARED_AS("((?!texture\\b|surface\\b)\\w+)") ")", "\\1"},
    {COMPILERS, COMPLAINT_UNKNOWN, "'(texture|surface)' does not name a type", "\\1"},
    {COMPILERS, COMPLAINT_UNKNOWN, "\"([\\w:]+)(?:<.*>)?\" has no member (?:class )?\"(\\w+)\"", "\\1::\\2"},
    {COMPILERS, COMPLAINT_UNKNOWN, "the global scope has no \"(\\w+)\"", "\\1"},
    {COMPILERS, COMPLAINT_UNKNOWN, "'(?:const )?(?:struct |class )?([\\w:]+)'.* has no member named '(\\w+)'",
     "\\1::\\2"},
    {COMPILERS, COMPLAINT_UNKNOWN,
     "'(\\w+)' (?:is not a member of|in namespace|in) (?:namespace )?'([\\w:]+)'", "\\2::\\1"},
    {COMPILERS, COMPLAINT_UNKNOWN, "(?|" NO_HEADER_AS("(\\S+)") ")", "<\\1>"},
    {COMPILERS, COMPLAINT_UNKNOWN, "calling a __host__ function\\(\"(cuda\\w+)", "device:\\1"},
    {COMPILERS, COMPLAINT_DEPRECATED, "\"([\\w:]+)[^\"]*\".* was declared deprecated", "\\1"},
    {COMPILERS, COMPLAINT_DEPRECATED, "'(?:[^'(]* )?([\\w:]+)(?:[(<][^']*)?' is deprecated", "\\1"},
    /* C lets a call of an undeclared function get as far as the link. */
    {TOOL_LINKER, COMPLAINT_UNKNOWN, "undefined (?:reference to .|symbol: )(" CUDA_FUNCTION ")", "\\1"},
    {TOOL_NVCC, COMPLAINT_UNKNOWN, "^nvcc .*Unknown option '-*([\\w-]+)", "nvcc:\\1"},
    /* CMake has nvcc pass on the options that it does not know. */
    {TOOL_HOST, COMPLAINT_UNKNOWN,
     "(?:unrecognized command.line option|unknown argument:?|unsupported option) '-*([\\w-]+)", "nvcc:\\1"},
    {TOOL_NVCC, COMPLAINT_UNKNOWN, "Value '(\\S+)' is not defined for option '([\\w-]+)'", "nvcc:\\2=\\1"},
    {TOOL_PTXAS, COMPLAINT_UNKNOWN, "Unknown option '-*([\\w-]+)", "ptxas:\\1"},
    {TOOL_PTXAS, COMPLAINT_UNKNOWN, "(?:Unknown modifier|any known instruction:) '([.\\w:]+)'", "ptx:\\1"},
    {TOOL_PTXAS, COMPLAINT_UNKNOWN, "'([^']+)' (?:requires|not supported on) \\.target", "ptx:\\1"},
};

/* The name as users write it: without inline namespaces, and with no space, which ends a name in the table.
 */
static void add(Mentions *mentions, const char *spelt, Complaint complaint)
{
    g_autofree char *name =
        regex_remove(spelt, "^::|::(?:(?:CUB|THRUST)_\\w+|_V_\\w+|__\\d|__v\\d|__version\\w+)(?=::)");
    g_strdelimit(name, " ", '_');
    if (mentions->count < MENTIONS_LIMIT && names_find(name, &mentions->each[mentions->count].name))
        mentions->each[mentions->count++].complaint = complaint;
}

/* Only names that are plainly CUDA's are taken from the source, and none from its strings or comments. */
static void add_from_excerpt(Mentions *mentions, const char *excerpt, Complaint complaint)
{
    const GRegex *names = regex_of("\"[^\"\\n]*\"|//.*|/\\*.*?\\*/|(?<![\\w.>])((?:cub|thrust|cuda|nvcuda|"
                                   "cooperative_groups)(?:::\\w+){1,3}|" CUDA_FUNCTION "|__nv_\\w+)");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(names, excerpt, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        /* The excerpt is preprocessed, so it has cuCtxCreate_v4 for cuCtxCreate. */
        char *revision = name && complaint == COMPLAINT_ARGUMENTS ? strstr(name, "_v") : NULL;
        if (revision && g_ascii_isdigit(revision[2]))
            *revision = '\0';
        /* What is missing may be the scope: cuda::ptx, in cuda::ptx::mbarrier_init. */
        for (char *end = name ? name + strlen(name) : NULL; end && end > name; end = g_strrstr(name, "::")) {
            *end = '\0';
            add(mentions, name, complaint);
        }
    }
}

void mentions_add(Mentions *mentions, const ToolError *error)
{
    const char *excerpt = strchrnul(error->text, '\n');
    g_autofree char *message = g_strndup(error->text, excerpt - error->text);
    for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!(spellings[i].tools & error->tool) ||
            !g_regex_match(regex_of(spellings[i].pattern), message, 0, &match))
            continue;
        g_autofree char *spelt = g_match_info_expand_references(match, spellings[i].name, NULL);
        add(mentions, spelt, spellings[i].complaint);
    }
    if (!(error->tool & COMPILERS))
        return;
    if (regex_matches(message, BAD_CALL))
        add_from_excerpt(mentions, error->tool == TOOL_HOST ? error->text : excerpt, COMPLAINT_ARGUMENTS);
    else if (regex_matches(message, "qualified name is not allowed"))
        add_from_excerpt(mentions, excerpt, COMPLAINT_UNKNOWN);
    else if (regex_matches(message,
                           "must be a (?:class or )?namespace name|has not been declared|has no member|"
                           "not a template|expected a |incomplete type"))
        add_from_excerpt(mentions, excerpt, COMPLAINT_NEARBY);
}

static Standing standing_of(const Name *name, Complaint complaint, const Cell *cell)
{
    gboolean own_cccl = name_is_cccl(name) && (cell->cub_path || strcmp(cell->key[AXIS_CUB], "bundled") != 0);
    const char *cccl = own_cccl ? cell_cub_version(cell) : NULL;
    int cuda = cccl ? names_toolkit_of_cccl(cccl) : cell_cuda(cell);
    if (name->target && strcmp(name->target, target_name(target_as_cubin(cell_target(cell)))) != 0)
        return STANDING_NONE;
    if (complaint == COMPLAINT_DEPRECATED)
        return name->deprecated || name->removed ? STANDING_DEPRECATED : STANDING_NONE;
    if (complaint == COMPLAINT_ARGUMENTS)
        return !name->changed          ? STANDING_NONE
               : cuda >= name->changed ? STANDING_CHANGED
                                       : STANDING_WILL_CHANGE;
    if (name->removed && cuda >= name->removed)
        return STANDING_REMOVED;
    if (cuda < name->added)
        return STANDING_NOT_YET;
    return name->header && complaint == COMPLAINT_UNKNOWN ? STANDING_NOT_INCLUDED : STANDING_NONE;
}

Standing mentions_standing(const Mentions *mentions, const Cell *cell, const Name **name)
{
    for (guint i = 0; i < mentions->count; i++) {
        *name = &mentions->each[i].name;
        Standing standing = standing_of(*name, mentions->each[i].complaint, cell);
        if (standing)
            return standing;
    }
    return STANDING_NONE;
}

Cause standing_cause(Standing standing)
{
    return standing == STANDING_NOT_YET || standing == STANDING_WILL_CHANGE ? CAUSE_API_TOO_NEW
           : standing && standing != STANDING_NOT_INCLUDED                  ? CAUSE_API_REMOVED
                                                                            : CAUSE_NONE;
}
