#include "project/blame.h"

#include <string.h>

#include "advice/arch_source.h"
#include "base/regex.h"
#include "causes/setup.h"
#include "cuda/dialect.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "project/scripts.h"

#define ENABLES_CUDA "(?i)\\b(?:project\\s*\\([^()]*(?-i:\\sCUDA\\b)|enable_language\\s*\\([^()]*\\bCUDA\\b)"
#define SETS_LIST "(?i)\\b(?:set\\s*\\(|list\\s*\\(\\s*APPEND)\\s*CMAKE_CUDA_ARCHITECTURES\\s"
/* Variables that look like the list, or that only FindCUDA reads. */
#define SETS_OTHER                                                                                           \
    "(?i)\\b(?:set\\s*\\(|list\\s*\\(\\s*APPEND)\\s*(?:(?:CMAKE_)?CUDA_?ARCH\\w*\\s[^()]*\\d|"               \
    "CUDA_NVCC_FLAGS\\b[^()]*(?:gencode|-arch))"
#define NAMES_ARCH "(?:gencode|generate-code|arch|architecture)[= \"',]+(?:arch=)?(?:compute|sm)_"
#define ARCH_WORD "(?i:arch|gencode|\\bsms?\\b|_sms?\\b|compute|capabilit|\\bccs?\\b|_cc\\b)"
#define NAMES_ALL ARCH_WORD "[^()\\n]*\\ball(?:-major)?\\b"
#define ASKS_GPU "(?i)select_nvcc_arch_flags\\s*\\(|nvidia-smi|nvcc_device_query|get_device_capability"
#define USES_TORCH "(?i)find_package\\s*\\(\\s*Torch\\b|CUDAExtension\\s*\\("

typedef struct {
    const FinishedBuild *build;
    Scripts *scripts;    /* read on first use */
    GHashTable *sources; /* Script, by a call's arch flags and a target */
} Blame;

static const Scripts *scripts_of(Blame *blame)
{
    return blame->scripts ?: (blame->scripts = scripts_read(blame->build));
}

/* Sets `*script` if the pattern is in the scripts. */
static gboolean found(Blame *blame, const char *pattern, ArchSource archs, Script *script)
{
    ScriptHit hit = scripts_find(scripts_of(blame), pattern);
    *script = scripts_place(blame->scripts, hit, archs);
    return hit.file != NULL;
}

static int default_arch(const Blame *blame)
{
    const ToolkitFacts *facts =
        facts_toolkit(load_cuda_number(blame->build->unit->toolchain->toolkit->version));
    return facts ? facts->default_arch : 0;
}

/* Enabling CUDA caches a list, so that a later default gives way to it. */
static gboolean is_late_default(const Scripts *scripts, ScriptHit hit)
{
    gboolean yields =
        regex_matches(hit.file->text + hit.offset,
                      "^[^)]*\\sCACHE\\s(?:\"[^\"]*\"|(?!FORCE|INTERNAL)[^\")])*\\)") ||
        scripts_precedes(hit, "(?i)if\\s*\\([^()]*\\bNOT\\s+(?:DEFINED\\s+)?[\"${]*CMAKE_CUDA_ARCHITECTURES"
                              "(?:(?!endif|\\belse)(?s:.))*$");
    const ScriptFile *enabler = scripts_find(scripts, ENABLES_CUDA).file;
    return yields && (scripts_precedes(hit, ENABLES_CUDA) ||
                      (enabler && enabler < hit.file && g_str_has_suffix(hit.file->name, "/CMakeLists.txt")));
}

/* Arch flags that are in the scripts, though not in the call. */
static gboolean found_unused(const Scripts *scripts, Script *script)
{
    ScriptHit flags = scripts_find(scripts, NAMES_ARCH);
    ScriptHit condition = flags.file ? scripts_condition(flags) : flags;
    *script = condition.file ? scripts_place(scripts, condition, ARCHS_CONDITIONAL)
                             : scripts_place(scripts, flags, ARCHS_UNUSED);
    return flags.file != NULL;
}

/* The call has the default arch, which nvcc or CMake chose. */
static Script why_default(Blame *blame, gboolean beside_flags)
{
    const Scripts *scripts = scripts_of(blame);
    ScriptHit list = scripts_find(scripts, SETS_LIST);
    Script script;
    if (list.file && !list.file->dependency) {
        gboolean after_target =
            scripts_precedes(list, "(?i)\\badd_(?:library|executable|subdirectory)\\s*\\(");
        return scripts_place(scripts, list,
                             scripts->find_cuda               ? ARCHS_FIND_CUDA
                             : is_late_default(scripts, list) ? ARCHS_SET_LATE
                             : after_target                   ? ARCHS_AFTER_TARGET
                                                              : ARCHS_UNUSED);
    }
    if (beside_flags)
        found(blame, NAMES_ARCH "|" ASKS_GPU, ARCHS_BESIDE_FLAGS, &script);
    else if (!found(blame, SETS_OTHER, ARCHS_UNREAD, &script) && !found_unused(scripts, &script))
        found(blame, scripts->cmake ? ENABLES_CUDA "|find_package\\s*\\(\\s*CUDA\\b" : "(?i)^\\t.*nvcc|nvcc",
              ARCHS_DEFAULT, &script);
    return script;
}

/* For 8.6: 86, 8.6, sm_86 and the like, but no part of a longer number. */
static char *arch_pattern(Target target)
{
    return g_strdup_printf("(?<![\\d.])(?<![a-z_]|-D)(?:compute_|sm_?)?%d\\.?%d(?![\\d.])", target.arch / 10,
                           target.arch % 10);
}

static gboolean is_read(Blame *blame, const char *variable)
{
    const Scripts *scripts = scripts_of(blame);
    g_autofree char *word = g_strdup_printf("\\b%s\\b", variable);
    return regex_matches(variable, "^NVCC_(?:APPEND|PREPEND)_FLAGS$") ||
           (scripts->cmake && regex_matches(variable, "^CUDA(?:ARCHS|FLAGS)$")) ||
           scripts_find(scripts, strcmp(variable, "TORCH_CUDA_ARCH_LIST") == 0 ? USES_TORCH : word).file;
}

/* The variable, or the word of the build command, that holds the pattern; or NULL. Interned. */
static const char *setting_with(Blame *blame, const char *pattern)
{
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(blame->build->command, NULL, &words, NULL);
    for (char **word = words; word && *word; word++)
        if (regex_matches(*word, ARCH_WORD) && g_regex_match_simple(pattern, *word, G_REGEX_RAW, 0))
            return text_intern(*word);
    for (char **variable = blame->build->shell->env; *variable; variable++) {
        g_autofree char *name =
            regex_capture(*variable, "^(\\w*(?:ARCH|GENCODE|COMPUTE|NVCC_\\w*FLAGS|CUDAFLAGS)\\w*)=");
        if (name && g_regex_match_simple(pattern, *variable + strlen(name), G_REGEX_RAW, 0) &&
            is_read(blame, name))
            return text_intern(*variable);
    }
    return NULL;
}

/* Some list names the target. */
static Script who_named(Blame *blame, Target target)
{
    g_autofree char *arch = arch_pattern(target);
    g_autofree char *flag = g_strdup_printf("\\b(?:compute|sm)_%d(?!\\d)", target.arch);
    g_autofree char *item =
        g_strconcat("(?:(?i:\\bset\\w*|\\blist)\\s*\\([^()]*?" ARCH_WORD "[^()]*?|" ARCH_WORD
                    "[\\w\"']*\\s*[:?+]?[=:,]\\s*(?:[[(][^])]*?|(?:.|\\\\\\n)*?))\\K",
                    arch, NULL);
    g_autofree char *either = g_strconcat(flag, "|", item, NULL);
    Script script = scripts_place(scripts_of(blame), (ScriptHit){0}, ARCHS_SETTING), listed;
    if ((script.text = setting_with(blame, arch)))
        return script;
    gboolean is_listed = found(blame, either, ARCHS_LISTED, &listed);
    if (is_listed && !listed.in_dependency)
        return listed;
    if (found(blame, USES_TORCH, ARCHS_TORCH, &script) || found(blame, ASKS_GPU, ARCHS_DETECTED, &script))
        return is_listed && script.in_dependency ? listed : script;
    if (!is_listed && !found(blame, NAMES_ALL, ARCHS_ALL, &listed))
        listed.archs = ARCHS_UNKNOWN;
    return listed;
}

static gboolean has_cached_default(Blame *blame)
{
    g_autofree char *entry =
        g_strdup_printf("//CUDA architectures\nCMAKE_CUDA_ARCHITECTURES:STRING=%d\n", default_arch(blame));
    g_autofree char *just_that =
        g_strdup_printf("CUDA_ARCHITECTURES\\s+\"?%d\"?\\s*(?:\\)|CACHE)", default_arch(blame));
    const Scripts *scripts = scripts_of(blame);
    return scripts->cache && strstr(scripts->cache, entry) &&
           !g_environ_getenv(blame->build->shell->env, "CUDAARCHS") && !scripts_find(scripts, just_that).file;
}

/* CMake writes its own flags in this way. */
static gboolean is_cmakes(const ArchOrigin *origin)
{
    return regex_matches(origin->flag, "^--generate-code=arch=\\w+,code=\\[");
}

static Script trace_target(Blame *blame, const ArchList *list, Target target)
{
    const ArchOrigin *own = NULL;
    gboolean other_flags = FALSE, other_items = FALSE;
    for (guint i = 0; i < list->origins->len; i++) {
        const ArchOrigin *origin = &g_array_index(list->origins, ArchOrigin, i);
        own = !own && target_compare(origin->target, target) == 0 ? origin : own;
        other_flags |= !is_cmakes(origin);
        other_items |= is_cmakes(origin) && origin->target.arch != target.arch;
    }
    Script script = scripts_place(scripts_of(blame), (ScriptHit){0}, ARCHS_UNKNOWN);
    g_autofree char *named =
        own ? g_strdup_printf("compute_%d\\b|sm_%d[af]\\b", own->from.arch, target.arch) : NULL;
    if (!list->origins->len || (own && is_cmakes(own) && !other_items && target.arch == default_arch(blame) &&
                                has_cached_default(blame)))
        script = why_default(blame, other_flags);
    else if (!own && list->keywords & ARCH_NATIVE)
        found(blame, ARCH_WORD "[^()\\n]*(?<!march=|mtune=|mcpu=)\\bnative\\b", ARCHS_NATIVE, &script);
    else if (!own)
        found(blame, NAMES_ALL, ARCHS_ALL, &script);
    else if (own->from.arch < target.arch)
        found(blame, named, ARCHS_LOWER_PTX, &script);
    else if (!target.suffix && regex_matches(own->flag, "^-+(?:arch|gpu-architecture)[= ]sm_\\d+[af]$"))
        found(blame, named, ARCHS_SHORTHAND, &script);
    else if (!target_set_has(blame->build->unit->targets, target))
        script = who_named(blame, target);
    return script;
}

/* Thousands of calls may share their arch flags. */
static Script source_of(Blame *blame, const ArchList *list, Target target)
{
    GString *key = g_string_new(target_name(target));
    for (guint i = 0; i < list->origins->len; i++)
        g_string_append(key, g_array_index(list->origins, ArchOrigin, i).flag);
    g_autofree char *text = g_string_free(key, FALSE);
    Script *script = g_hash_table_lookup(blame->sources, text);
    if (!script) {
        script = g_new(Script, 1);
        *script = trace_target(blame, list, target);
        g_hash_table_insert(blame->sources, g_steal_pointer(&text), script);
    }
    return *script;
}

/* FALSE if the tools' words do not show the fault to be in the build's setup. */
static gboolean blame_setup(Blame *blame, Cell *cell)
{
    Setup setup = setup_find(cell);
    const SetupRule *rule = setup_rule(&setup, cell);
    Target refused = cell_target(cell).arch ? TARGET_HOST : setup_refused_target(cell);
    if (refused.arch) {
        cell->script = who_named(blame, refused);
        return TRUE;
    }
    cell->script = scripts_place(scripts_of(blame), (ScriptHit){0}, ARCHS_UNKNOWN);
    g_autofree char *value = rule && rule->cause == CAUSE_ARCH_LIST ? setup_seek(&setup, "{1}|{2}") : NULL;
    const char *setting = value ? setting_with(blame, value) : NULL;
    for (int i = 0; rule && !setting && i < SETUP_SEEKS && rule->seek[i] && !cell->script.file; i++) {
        g_autofree char *pattern = setup_seek(&setup, rule->seek[i]);
        found(blame, pattern, ARCHS_UNKNOWN, &cell->script);
    }
    cell->script.text = setting ?: cell->script.text;
    return rule != NULL;
}

static void warn(Cell *cell, const Script *script, Target target)
{
    g_autofree char *warning = arch_source_warning(script, target);
    cell_warn(cell, warning);
}

static void blame_call(Blame *blame, const LoggedCall *call, Cell *cells, Cell *whole)
{
    g_autoptr(ArchList) list = arch_list_from_nvcc(call->words + 1, NULL);
    for (Cell *cell = cells; cell < cells + call->cells->len; cell++) {
        Target target = cell_target(cell);
        gboolean failed = outcome_is_unbuilt(cell->outcome);
        gboolean unchosen = list && (target.arch == default_arch(blame) || list->keywords & ARCH_NATIVE);
        if ((failed && blame_setup(blame, cell)) || !list || !target.arch || !(failed || unchosen))
            continue;
        Script script = source_of(blame, list, target);
        if (failed)
            cell->script = script;
        else
            warn(whole, &script, target_as_cubin(target));
    }
}

/* --arch sets CUDAARCHS, which gives CMake a list in good time. */
static void warn_of_masking(Blame *blame, Cell *cell)
{
    if (!target_set_at(blame->build->unit->targets, 0).arch || !scripts_of(blame)->cmake)
        return;
    ScriptHit list = scripts_find(blame->scripts, SETS_LIST);
    if (!list.file || list.file->dependency || !is_late_default(blame->scripts, list))
        return;
    Script script = scripts_place(blame->scripts, list, ARCHS_MASKED);
    warn(cell, &script, target_of_arch(default_arch(blame)));
}

/* The link succeeds, and leaves the program with no device code. */
static void warn_of_device_link(const Shell *shell, Cell *cell)
{
    g_autofree char *line = shell_log_from(shell, "^ *nvlink warning *: SM Arch");
    g_autofree char *target = regex_capture(line, "'(\\w+)'");
    g_autofree char *warning =
        target ? g_strdup_printf("A device link is for %s, which its objects lack, so their kernels will not "
                                 "load. Give it the arch flags that they are compiled with.",
                                 target)
               : NULL;
    cell_warn(cell, warning);
}

void blame_scripts(const FinishedBuild *build, Cell *cell)
{
    Blame blame = {build, NULL, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    Cell *sources = (Cell *)build->sources->cells->data;
    for (guint i = 0; i < build->sources->calls->len; i++) {
        const LoggedCall *call = &g_array_index(build->sources->calls, LoggedCall, i);
        blame_call(&blame, call, sources, cell);
        sources += call->cells->len;
    }
    if (outcome_is_unbuilt(cell->outcome))
        blame_setup(&blame, cell);
    else
        warn_of_device_link(build->shell, cell);
    warn_of_masking(&blame, cell);
    g_clear_pointer(&blame.scripts, scripts_free);
    g_hash_table_unref(blame.sources);
}
