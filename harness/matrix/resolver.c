#include "matrix/resolver.h"

#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "base/regex.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/flags.h"
#include "cuda/load.h"
#include "host/unnamed_archs.h"
#include "matrix/safety.h"

struct Resolver {
    const SelectionOptions *wanted;
    const Matrix *matrix;
    Host *host;
    Selection *selection;
    GPtrArray *toolchains;
    GStrv prepended, appended;        /* from the environment */
    GHashTable *by_choice, *by_parts; /* text to Toolchain */
    GHashTable *found;                /* text to a Toolchain that has only its parts */
    GHashTable *targets;              /* text to TargetSet */
};

static void toolchain_free(gpointer data)
{
    Toolchain *toolchain = data;
    g_strfreev(toolchain->flag_words);
    g_free(toolchain);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchain, toolchain_free)

static GStrv environment_flags(Resolver *resolver, const char *name, GError **error)
{
    const char *text = g_getenv(name);
    GStrv words = flags_accept(text ? text : "", resolver->matrix->flags_folder, error);
    if (!words)
        g_prefix_error(error, "%s: ", name);
    else if (*words)
        words_printf_once(resolver->selection->notes, "%s is set, so `%s` is part of every cell's flags",
                          name, text);
    return words;
}

Resolver *resolver_new(const SelectionOptions *wanted, const Matrix *matrix, Host *host, Selection *selection,
                       GError **error)
{
    g_autoptr(Resolver) resolver = g_new(Resolver, 1);
    *resolver = (Resolver){
        .wanted = wanted,
        .matrix = matrix,
        .host = host,
        .selection = selection,
        .toolchains = g_ptr_array_new_with_free_func(toolchain_free),
        .by_choice = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
    };
    g_ptr_array_add(selection->owned, resolver->toolchains);
    /* A project's own commands get the environment as it is. */
    if (matrix_has_project(matrix) && !matrix_has_sources(matrix))
        return g_steal_pointer(&resolver);
    if (!(resolver->prepended = environment_flags(resolver, "NVCC_PREPEND_FLAGS", error)) ||
        !(resolver->appended = environment_flags(resolver, "NVCC_APPEND_FLAGS", error)))
        return NULL;
    for (char *const *name = host_ignored_variables(host); *name; name++)
        if (!g_pattern_match_simple("NVCC_*_FLAGS", *name) && !g_str_equal(*name, "LIBRARY_PATH"))
            words_printf_once(selection->notes, "%s is ignored, since it would change builds unseen", *name);
    return g_steal_pointer(&resolver);
}

void resolver_free(Resolver *resolver)
{
    g_strfreev(resolver->prepended);
    g_strfreev(resolver->appended);
    g_hash_table_unref(resolver->by_choice);
    g_hash_table_unref(resolver->by_parts);
    g_hash_table_unref(resolver->found);
    g_hash_table_unref(resolver->targets);
    g_free(resolver);
}

static gboolean check_folders(char *const *folders, GError **error)
{
    for (; *folders; folders++)
        if (!safety_check_path(*folders, PATH_INCLUDE, error))
            return FALSE;
    return TRUE;
}

static gboolean find_parts(Host *host, const Value *choice, Toolchain *toolchain, GError **error)
{
    const Value *toolkit = &choice[AXIS_TOOLKIT], *cxx = &choice[AXIS_HOST_CXX], *cub = &choice[AXIS_CUB];
    /* `all` is left only where there is no toolkit, and the default's absence has a remedy. */
    const char *spec = g_strcmp0(toolkit->text, "all") == 0 ? NULL : toolkit->text;
    if (!(toolchain->toolkit = host_toolkit(host, spec, error)) ||
        !safety_check_path(toolchain->toolkit->root, PATH_WORK, error))
        return value_blame(toolkit, error);
    if (!(toolchain->host_cxx = host_cxx(host, cxx->text, toolchain->toolkit, error)) ||
        !safety_check_path(toolchain->host_cxx->path, PATH_TOOL, error))
        return value_blame(cxx, error);
    if (cub->text && strcmp(cub->text, "bundled") != 0 &&
        (!(toolchain->cub = host_cub(host, cub->text, error)) ||
         !check_folders(toolchain->cub->include_dirs, error)))
        return value_blame(cub, error);
    return TRUE;
}

static GPtrArray *all_flags(const Resolver *resolver, const char *text, GError **error)
{
    g_auto(GStrv) own = flags_accept(text ? text : "", resolver->matrix->flags_folder, error);
    if (!own)
        return NULL;
    GPtrArray *words = words_new();
    words_add_all(words, resolver->prepended);
    words_add_all(words, own);
    words_add_all(words, resolver->appended);
    return words;
}

static const char *flags_key(GPtrArray *words)
{
    g_autofree char *text = text_command(words_strv(words));
    return text_intern(text);
}

/* Entries compile in folders of their own, so the paths in a toolchain's flags cannot stay relative. */
static GStrv anchor_paths(char *const *flags, const char *folder)
{
    g_autoptr(GPtrArray) words = words_new();
    for (Flag flag; *flags; flags += flag.length) {
        flag = flag_read(flags);
        if (!flag_role_is_path(flag.role)) {
            flag_copy(words, flags, flag);
            continue;
        }
        g_autoptr(GPtrArray) paths = flag_split(flag.value);
        for (guint i = 0; i < paths->len; i++) {
            g_autofree char *path = input_path(paths->pdata[i], folder);
            words_add(words, flag.name, g_file_test(path, G_FILE_TEST_EXISTS) ? path : paths->pdata[i], NULL);
        }
    }
    return g_strdupv(words_strv(words));
}

static gboolean set_flags(const Resolver *resolver, const Value *choice, Toolchain *toolchain, GError **error)
{
    const Value *flags = &choice[AXIS_FLAGS], *std = &choice[AXIS_STD];
    g_autoptr(GPtrArray) words = all_flags(resolver, flags->text, error);
    if (!words)
        return value_blame(flags, error);
    g_auto(GStrv) typed = flags_parse(flags->text ?: "", NULL);
    toolchain->all_cuda = flags_last(typed, FLAG_LANGUAGE) != NULL;
    toolchain->flags = flags_key(words);
    toolchain->flag_words = resolver->matrix->databases->len
                                ? anchor_paths(words_strv(words), resolver->matrix->flags_folder)
                                : g_strdupv(words_strv(words));
    if (!safety_check_flags(toolchain->flag_words, error))
        return value_blame(flags, error);
    toolchain->std = g_strcmp0(std->text, "default") == 0 ? NULL : std->text;
    const char *in_flags = flags_last(toolchain->flag_words, FLAG_STD);
    if (!toolchain->std || !in_flags)
        return TRUE;
    /* Only an entry's own standard has no place, and it gives way. */
    toolchain->std = text_intern(flag_standard(in_flags));
    return !std->where ||
           error_set(error, STATUS_INPUT, "%s: the flags `%s` name a standard too; keep one of the two",
                     std->where, toolchain->flags);
}

gboolean resolver_refuse_same_key(const Toolchain *a, const Toolchain *b, GError **error)
{
    const char *const *clash =
        a->toolkit != b->toolkit ? (const char *[]){a->toolkit->nvcc, b->toolkit->nvcc, a->toolkit->version}
        : a->cub != b->cub
            ? (const char *[]){a->cub->include_dirs[0], b->cub->include_dirs[0], a->cub->version}
            : (const char *[]){a->host_cxx->path, b->host_cxx->path, a->host_cxx->name};
    return error_set(error, STATUS_INPUT,
                     "%s and %s are both %s, so results could not tell them apart; run them one at a time",
                     clash[0], clash[1], clash[2]);
}

/* The texts are interned, so their addresses stand for them. */
static char *toolchain_id(const char *const *texts)
{
    GString *id = g_string_new(NULL);
    FOR_EACH_AXIS (axis, AXES_TOOLCHAIN)
        g_string_append_printf(id, "%p", (void *)texts[axis]);
    return g_string_free(id, FALSE);
}

/* A search of the machine takes many system calls, and is the same for every standard and flag string. */
static const Toolchain *parts_of(Resolver *resolver, const Value *choice, GError **error)
{
    g_autofree char *id =
        toolchain_id((const char *[AXIS_COUNT]){[AXIS_TOOLKIT] = choice[AXIS_TOOLKIT].text,
                                                [AXIS_CUB] = choice[AXIS_CUB].text,
                                                [AXIS_HOST_CXX] = choice[AXIS_HOST_CXX].text});
    Toolchain fresh = {0}, *parts = g_hash_table_lookup(resolver->found, id);
    if (!parts && find_parts(resolver->host, choice, &fresh, error)) {
        parts = g_memdup2(&fresh, sizeof fresh);
        g_hash_table_insert(resolver->found, g_steal_pointer(&id), parts);
    }
    return parts;
}

static Toolchain *make_toolchain(Resolver *resolver, const Value *choice, GError **error)
{
    g_autoptr(Toolchain) toolchain = g_new0(Toolchain, 1);
    const Toolchain *parts =
        set_flags(resolver, choice, toolchain, error) ? parts_of(resolver, choice, error) : NULL;
    if (!parts)
        return NULL;
    toolchain->toolkit = parts->toolkit;
    toolchain->host_cxx = parts->host_cxx;
    toolchain->cub = parts->cub;
    toolchain->config = choice[AXIS_CONFIG].text;
    Cell cell = {0};
    toolchain_key(toolchain, &cell);
    g_autofree char *key = toolchain_id(cell.key);
    toolchain->id = text_intern(key);
    g_autofree char *id = g_strdup_printf("%s%p%p%p", key, (void *)toolchain->toolkit,
                                          (void *)toolchain->host_cxx, (void *)toolchain->cub);
    Toolchain *known = g_hash_table_lookup(resolver->by_parts, id);
    (known ?: toolchain)->cxx_was_chosen |= choice[AXIS_HOST_CXX].text != NULL;
    if (known)
        return known;
    g_hash_table_insert(resolver->by_parts, g_steal_pointer(&id), toolchain);
    g_ptr_array_add(resolver->toolchains, toolchain);
    return g_steal_pointer(&toolchain);
}

const Toolchain *resolver_toolchain(Resolver *resolver, const Value *choice, GError **error)
{
    const char *texts[AXIS_COUNT];
    FOR_EACH_AXIS (axis, AXES_ALL)
        texts[axis] = choice[axis].text;
    g_autofree char *id = toolchain_id(texts);
    Toolchain *toolchain = g_hash_table_lookup(resolver->by_choice, id);
    if (!toolchain && (toolchain = make_toolchain(resolver, choice, error)))
        g_hash_table_insert(resolver->by_choice, g_steal_pointer(&id), toolchain);
    return toolchain;
}

const char *resolver_key_text(Resolver *resolver, Axis axis, const char *text)
{
    const char *found = NULL;
    if (axis == AXIS_TOOLKIT && *text == '/') {
        const Toolkit *toolkit = host_toolkit(resolver->host, text, NULL);
        found = toolkit ? toolkit->version : NULL;
    } else if (axis == AXIS_CUB && *text == '/') {
        const Cub *cub = host_cub(resolver->host, text, NULL);
        found = cub ? cub->version : NULL;
    } else if (axis == AXIS_HOST_CXX && !regex_matches(text, "^(gcc|clang)(-[0-9.]+)?$")) {
        const HostCxx *cxx = host_cxx(resolver->host, text, NULL, NULL);
        found = cxx ? cxx->name : NULL;
    } else if (axis == AXIS_FLAGS) {
        g_autoptr(GPtrArray) words = all_flags(resolver, text, NULL);
        found = words ? flags_key(words) : NULL;
    }
    return text_intern(found ? found : text);
}

static gboolean any_toolkit_accepts(Host *host, Target target)
{
    const GPtrArray *toolkits = host_toolkits(host);
    for (guint i = 0; i < toolkits->len; i++)
        if (target_set_has(((const Toolkit *)toolkits->pdata[i])->targets, target))
            return TRUE;
    return FALSE;
}

gboolean resolver_check_targets(Resolver *resolver, const TargetSet *targets, const Toolkit *toolkit,
                                GError **error)
{
    for (guint i = 0; i < targets->len; i++) {
        Target target = target_set_at(targets, i), nearest;
        if (!(toolkit && target_set_has(toolkit->targets, target)) && !facts_target_known(target, &nearest) &&
            !any_toolkit_accepts(resolver->host, target))
            return error_set(error, STATUS_INPUT, "no known toolkit builds %s; the nearest target is %s",
                             target_name(target), target_name(nearest));
    }
    return TRUE;
}

static TargetSet *listed_targets(Resolver *resolver, const char *text, const Toolkit *toolkit,
                                 const char *fallback, GError **error)
{
    g_autoptr(ArchList) list = arch_list_parse(text, NULL, error);
    if (!list || !resolver_check_targets(resolver, list->targets, toolkit, error))
        return NULL;
    for (guint i = 0; i < list->notes->len; i++)
        words_printf_once(resolver->selection->notes, "%s", (const char *)list->notes->pdata[i]);
    gboolean falls = fallback && list->keywords & ARCH_NATIVE;
    g_autoptr(ArchList) instead = falls ? arch_list_parse(fallback, NULL, error) : NULL;
    if (falls && (!instead || !resolver_check_targets(resolver, instead->targets, toolkit, error) ||
                  !host_fall_back(resolver->host, list, instead, resolver->selection->notes, error)))
        return NULL;
    return host_resolve_archs(resolver->host, list, toolkit, error);
}

static TargetSet *default_targets(Resolver *resolver, const Toolkit *toolkit, GError **error)
{
    g_autoptr(TargetSet) targets = listed_targets(resolver, "all-major", toolkit, NULL, error);
    if (!targets || resolver->wanted->portable || resolver->wanted->shard_count)
        return g_steal_pointer(&targets);
    const Driver *driver = host_driver(resolver->host, error);
    if (!driver)
        return NULL;
    driver_add_cubins(driver, toolkit->targets, targets);
    return g_steal_pointer(&targets);
}

static TargetSet *find_targets(Resolver *resolver, const Value *value, const Toolkit *toolkit, GError **error)
{
    if (!value->text)
        return default_targets(resolver, toolkit, error);
    gboolean host = strcmp(value->text, TARGETS_HOST) == 0;
    if (!host && strcmp(value->text, TARGETS_OF_NVCC) != 0)
        return listed_targets(resolver, value->text, toolkit, resolver->wanted->fallback, error);
    TargetSet *targets = target_set_new();
    Target usual = unnamed_default_arch(toolkit);
    target_set_add(targets, host ? TARGET_HOST : usual);
    if (!host)
        target_set_add(targets, target_as_ptx(usual));
    return targets;
}

const TargetSet *resolver_targets(Resolver *resolver, const Value *value, const Toolkit *toolkit,
                                  GError **error)
{
    g_autofree char *id = g_strdup_printf("%p%p", (void *)value->text, (void *)toolkit);
    TargetSet *targets = g_hash_table_lookup(resolver->targets, id);
    if (!targets && (targets = find_targets(resolver, value, toolkit, error)))
        g_hash_table_insert(resolver->targets, g_steal_pointer(&id), targets);
    if (!targets)
        value_blame(value, error);
    return targets;
}
