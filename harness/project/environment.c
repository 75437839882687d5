#include "project/environment.h"

#include "base/env.h"
#include "base/error.h"
#include "base/text.h"
#include "checkout/git.h"
#include "project/python.h"
#include "suites/suite.h"
#include "wrapper/preload/variables.h"

/* The names by which build systems and Makefiles ask for the toolkit, and for nvcc. */
static const char *const root_variables[] = {"CUDA_HOME",
                                             "CUDA_PATH",
                                             "CUDA_ROOT",
                                             "CUDA_DIR",
                                             "CUDAPATH",
                                             "CUDAToolkit_ROOT",
                                             "CUDA_TOOLKIT_ROOT_DIR",
                                             NULL};
static const char *const nvcc_variables[] = {"CUDACXX", "NVCC", "CUDA_NVCC_EXECUTABLE", NULL};

static const struct {
    const char *name, *dialect;
} arch_variables[] = {
    {"CUDAARCHS", "cmake"},
    {"TORCH_CUDA_ARCH_LIST", "torch"},
    {"NVCC_GENCODE", "nvcc"},
    {"ARCHPROOF_ARCHS", "targets"},
};

/* A list that a dialect cannot say is not offered in it. */
static GStrv offer_targets(GStrv env, const TargetSet *targets)
{
    for (gsize i = 0; i < G_N_ELEMENTS(arch_variables) && target_set_at(targets, 0).arch; i++) {
        g_autofree char *list = arch_list_format(targets, arch_variables[i].dialect, NULL);
        env = list ? g_environ_setenv(env, arch_variables[i].name, list, TRUE)
                   : g_environ_unsetenv(env, arch_variables[i].name);
    }
    return env;
}

ToolchainFlags environment_flags(const Toolchain *toolchain)
{
    g_autoptr(GPtrArray) first = words_new(), last = words_new();
    for (char **folder = toolchain->cub ? toolchain->cub->include_dirs : NULL; folder && *folder; folder++)
        words_printf(first, "-I%s", *folder);
    if (toolchain->std)
        words_printf(last, "-std=c++%s", toolchain->std);
    words_add_all(last, toolchain->flag_words);
    g_autofree char *before = words_join("", first), *after = words_join("", last);
    return (ToolchainFlags){text_list_of(words_strv(first)), text_list_of(words_strv(last)),
                            !strpbrk(before, " \t\"'\\") && !strpbrk(after, " \t\"'\\")};
}

static GStrv offer_flags(GStrv env, const Toolchain *toolchain)
{
    ToolchainFlags flags = environment_flags(toolchain);
    if (!flags.in_variables)
        return env;
    g_autofree char *before = text_list_join(" ", flags.before), *after = text_list_join(" ", flags.after);
    env = env_join(env, "NVCC_PREPEND_FLAGS", before, " ", NULL);
    return env_join(env, "NVCC_APPEND_FLAGS", NULL, " ", after);
}

gboolean environment_check(const Project *project, GError **error)
{
    static const char *const others[] = {"CXX", "CUDAHOSTCXX", "MAKEFLAGS", JUNIT_VARIABLE, NULL};
    for (TextList variable = project->env; variable && *variable; variable++) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        if (g_strv_contains(root_variables, name) || g_strv_contains(nvcc_variables, name) ||
            g_strv_contains(others, name))
            return error_set(
                error, STATUS_INPUT,
                "`env` names %s, which archproof sets itself; `toolkit` and `host-cxx` choose the compilers",
                name);
    }
    return TRUE;
}

static gboolean expand_variable(const GMatchInfo *match, GString *result, gpointer env)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append(result, *name == '$' ? "$" : g_environ_getenv(env, name) ?: "");
    return FALSE;
}

/* Each value may use those before it. */
static GStrv add_variables(GStrv env, TextList variables, const char *folder)
{
    g_autoptr(GRegex) use =
        variables ? g_regex_new("\\$(?|(\\$)|([A-Za-z_]\\w*)|\\{(\\w+)\\})", G_REGEX_RAW, 0, NULL) : NULL;
    if (variables)
        env = g_environ_setenv(env, "PWD", folder, TRUE);
    for (; variables && *variables; variables++) {
        g_auto(GStrv) halves = g_strsplit(*variables, "=", 2);
        g_autofree char *value =
            g_regex_replace_eval(use, halves[1] ?: "", -1, 0, 0, expand_variable, env, NULL);
        env = g_environ_setenv(env, halves[0], value, TRUE);
    }
    return env;
}

/* Git must find the copy's repository or none, even where the cache lies inside the user's. */
static GStrv start_environment(const BuildTree *tree, GStrv env, TextList variables)
{
    env = python_environment(tree, git_clear_environment(add_variables(env, variables, tree->copy)));
    return g_environ_setenv(env, "GIT_CEILING_DIRECTORIES", tree->folder->path, TRUE);
}

GStrv environment_for_tests(const BuildTree *tree, const Unit *unit)
{
    const Toolchain *toolchain = unit->toolchain;
    g_autofree char *bin = g_build_filename(tree->toolkit, "bin", NULL),
                    *nvcc = g_build_filename(bin, "nvcc", NULL);
    g_autofree char *libraries = g_strjoinv(":", toolchain->toolkit->library_dirs);
    GStrv env = g_get_environ();
    for (const char *const *name = root_variables; *name; name++)
        env = g_environ_setenv(env, *name, tree->toolkit, TRUE);
    for (const char *const *name = nvcc_variables; *name; name++)
        env = g_environ_setenv(env, *name, nvcc, TRUE);
    env = g_environ_setenv(env, "CUDAHOSTCXX", toolchain->host_cxx->path, TRUE);
    env = g_environ_setenv(env, "CXX", toolchain->host_cxx->path, TRUE);
    env = env_join(start_environment(tree, env, unit->project->env), "PATH", bin, ":", NULL);
    env = env_add_libraries(env, libraries);
    /* The compilers' own folders, or the user's, may hold another toolkit. */
    env = env_join(env, "LIBRARY_PATH", libraries, ":", NULL);
    /* An outer make's flags name a jobserver that does not reach this far. */
    env = g_environ_unsetenv(env, "MAKEFLAGS");
    return offer_targets(offer_flags(env, toolchain), unit->targets);
}

GStrv environment_for_bundle(const BuildTree *tree, const char *libraries, TextList variables)
{
    return env_add_libraries(start_environment(tree, g_get_environ(), variables), libraries);
}

GStrv environment_for_build(const BuildTree *tree, const Unit *unit, guint jobs)
{
    g_autofree char *count = g_strdup_printf("%u", jobs);
    g_autofree char *nvcc = g_build_filename(tree->toolkit, "bin/nvcc", NULL);
    GStrv env = g_environ_unsetenv(environment_for_tests(tree, unit), JUNIT_VARIABLE);
    env = g_environ_setenv(env, "MAKEFLAGS", "k", TRUE);
    env = g_environ_setenv(env, "CMAKE_BUILD_PARALLEL_LEVEL", count, FALSE);
    env = g_environ_setenv(env, "MAX_JOBS", count, FALSE);
    /* Diagnostics are read in English. */
    env = g_environ_setenv(env, "LANGUAGE", "C", TRUE);
    return g_environ_setenv(env, PRELOAD_WRAPPER, nvcc, TRUE);
}

/* pytest reads the variable before its command line, where a --junitxml therefore wins. */
GStrv environment_with_reports(GStrv env, const char *command, const char *junit)
{
    g_autofree char *option = g_strconcat("--junitxml=", junit, SUITE_UNASKED, NULL),
                    *quoted = g_shell_quote(option);
    env = g_environ_setenv(env, JUNIT_VARIABLE, junit, TRUE);
    return strstr(command, "no:junitxml") ? env : env_join(env, "PYTEST_ADDOPTS", quoted, " ", NULL);
}
