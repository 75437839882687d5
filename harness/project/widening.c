#include "project/widening.h"

#include "base/env.h"
#include "cuda/dialect.h"
#include "matrix/pretended.h"
#include "project/survey.h"
#include "wrapper/at_hand.h"
#include "wrapper/preload/variables.h"

#define BUILD_FILES "@(setup*.py|*build*.py|pyproject.toml|CMakeLists.txt|*.cmake|*[Mm]akefile|*.mk)"

TargetSet *widening_targets(Host *host, const Unit *unit, char *const *as)
{
    const TargetSet *buildable = unit->toolchain->toolkit->targets;
    g_autoptr(GArray) pretended = pretended_parse(as, NULL, NULL);
    TargetSet *targets = target_set_new();
    if (!pretended || !pretended->len || target_set_at(unit->targets, 0).arch)
        return targets;
    driver_add_cubins(host_driver(host, NULL), buildable, targets);
    guint real = targets->len;
    pretended_add_targets(targets, pretended, buildable);
    /* The GPU that will run it is not known, and needs something to load. */
    if (!real)
        arch_list_set_ptx(targets, PTX_EACH);
    else if (targets->len == real)
        g_array_set_size(targets, 0);
    return targets;
}

/* The GPUs of the list that archproof itself was given, if `env` has that and it names only this host's; or
 * NULL. Container images set such a list, which says no more than PyTorch's default. */
static TargetSet *list_for_host(Host *host, char *const *env)
{
    const char *text = g_getenv(TORCH_LIST_VARIABLE);
    gboolean given = text && g_strcmp0(text, g_environ_getenv((char **)env, TORCH_LIST_VARIABLE)) == 0;
    g_autoptr(ArchList) list = given ? arch_list_parse(text, "torch", NULL) : NULL;
    const Driver *driver = list && list->targets->len ? host_driver(host, NULL) : NULL;
    if (!driver)
        return NULL;
    g_autoptr(TargetSet) own = target_set_new(), named = arch_list_gpus(list->targets);
    driver_add_cubins(driver, NULL, own);
    g_autoptr(TargetSet) others = target_set_subtract(named, own);
    return others->len ? NULL : g_steal_pointer(&named);
}

GStrv widening_test_environment(Host *host, GStrv env)
{
    g_autoptr(TargetSet) named = list_for_host(host, env);
    return named ? g_environ_unsetenv(env, TORCH_LIST_VARIABLE) : env;
}

static GStrv add_for_cmake(const TargetSet *targets, GStrv env)
{
    g_autoptr(GString) archs = g_string_new(NULL);
    for (guint i = 0; i < targets->len; i++)
        g_string_append_printf(archs, "%d;", target_set_at(targets, i).arch);
    return g_environ_setenv(env, PRELOAD_AT_HAND, archs->str, TRUE);
}

/* PyTorch's variable reaches what the wrapper cannot: PyTorch's CMake files, and a host with no GPU. But a
 * project that reads it would take it in place of a list of its own. */
GStrv widening_environment(Host *host, const TargetSet *targets, const Snapshot *snapshot, const char *folder,
                           GStrv env)
{
    env = add_for_cmake(targets, env);
    g_autoptr(TargetSet) named = targets->len ? list_for_host(host, env) : NULL;
    if (named) {
        g_autoptr(TargetSet) rest = target_set_subtract(targets, named);
        g_autofree char *more = rest->len ? arch_list_format(rest, "torch", NULL) : NULL;
        return env_join(env, TORCH_LIST_VARIABLE, NULL, ";", more);
    }
    if (!targets->len || !at_hand_is_torch_default(g_environ_getenv(env, TORCH_LIST_VARIABLE)) ||
        survey_finds(snapshot, folder, BUILD_FILES, TORCH_LIST_VARIABLE))
        return env;
    /* PyTorch's own list ends with PTX, which serves a GPU that is too new for the toolkit. */
    g_autoptr(TargetSet) all = target_set_new();
    target_set_add_all(all, targets);
    target_set_add(all, target_as_ptx(target_set_at(targets, targets->len - 1)));
    g_autofree char *list = arch_list_format(all, "torch", NULL);
    return list ? g_environ_setenv(env, TORCH_LIST_VARIABLE, list, TRUE) : env;
}
