/* Where toolkits are, and which one a user means. */
#include "host/private.h"

#include <string.h>

#include "base/env.h"
#include "base/error.h"
#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"
#include "host/store.h"

static void add_from_prefixes(GPtrArray *paths, char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        tool_glob(paths, *prefixes, "bin/nvcc");
}

/* conda, mamba and micromamba all list the environments that they make in one file. */
static void add_conda_environments(GPtrArray *environments)
{
    g_autofree char *list = g_build_filename(g_get_home_dir(), ".conda/environments.txt", NULL);
    g_autofree char *store = store_folder();
    g_autofree char *text = NULL;
    if (!g_file_get_contents(list, &text, NULL, NULL))
        return;
    g_auto(GStrv) prefixes = g_strsplit_set(text, "\r\n", -1);
    for (char **prefix = prefixes; *prefix; prefix++)
        if (!strstr(*prefix, "/archproof/cuda-") && !files_is_inside(*prefix, store))
            words_add(environments, *prefix, NULL);
}

/* Python environments are told by their folders, since starting each Python would slow every command. */
static void add_from_wheels(GPtrArray *paths, char *const *path_folders, char *const *conda)
{
    g_autoptr(GPtrArray) folders = words_new();
    g_auto(GStrv) python_path = env_folders("PYTHONPATH");
    words_add_all(folders, python_path);
    words_add(folders, g_getenv("VIRTUAL_ENV"), NULL);
    words_add(folders, g_getenv("CONDA_PREFIX"), NULL);
    for (; *path_folders; path_folders++)
        g_ptr_array_add(folders, g_path_get_dirname(*path_folders));
    words_printf(folders, "%s/.local", g_get_home_dir());
    words_add_all(folders, conda);
    for (guint i = 0; i < folders->len; i++)
        wheels_find(paths, folders->pdata[i]);
    tool_glob(paths, g_get_home_dir(),
              ".pyenv/versions/*/lib/python3*/site-packages/nvidia/cu[0-9]*/bin/nvcc");
}

/* The first of a version wins. Added toolkits lead, so that adding one with a library mends its lack. */
static GPtrArray *candidates(void)
{
    GPtrArray *paths = words_new();
    g_autoptr(GPtrArray) added = store_prefixes("cuda");
    add_from_prefixes(paths, words_strv(added));
    g_auto(GStrv) folders = env_folders("PATH");
    for (char **folder = folders; *folder; folder++)
        tool_glob(paths, *folder, "nvcc");
    for (const char *const *name = (const char *[]){"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", NULL}; *name;
         name++)
        tool_glob(paths, g_getenv(*name), "bin/nvcc");
    tool_glob(paths, "/", "{usr/local/cuda*,opt/cuda*,usr}/bin/nvcc");
    g_autoptr(GPtrArray) conda = words_new();
    add_conda_environments(conda);
    add_from_prefixes(paths, words_strv(conda));
    add_from_wheels(paths, folders, words_strv(conda));
    return paths;
}

static const Toolkit *newest_match(const GPtrArray *toolkits, const char *version)
{
    for (guint i = toolkits->len; i-- > 0;) {
        const Toolkit *toolkit = toolkits->pdata[i];
        if (!version || version_matches(toolkit->version, version))
            return toolkit;
    }
    return NULL;
}

static int compare_toolkits(gconstpointer a, gconstpointer b)
{
    return version_compare((*(Toolkit *const *)a)->version, (*(Toolkit *const *)b)->version);
}

const GPtrArray *host_toolkits(Host *host)
{
    if (host->toolkits)
        return host->toolkits;
    host->toolkits = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = candidates();
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) failure = NULL;
        const Toolkit *toolkit = toolkit_probe(host, paths->pdata[i], &failure);
        if (!toolkit)
            words_add(host->faults, failure->message, NULL);
        else if (!newest_match(host->toolkits, toolkit->version))
            g_ptr_array_add(host->toolkits, (gpointer)toolkit);
    }
    g_ptr_array_sort(host->toolkits, compare_toolkits);
    return host->toolkits;
}

/* Passes over folders that are named for another release, and stops at the first match. */
static const Toolkit *find_release(Host *host, const char *version)
{
    g_autoptr(GPtrArray) paths = candidates();
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *named = regex_capture(paths->pdata[i], "/cuda-(\\d+\\.\\d+)/bin/nvcc$");
        if (named && !version_matches(version, named))
            continue;
        const Toolkit *toolkit = toolkit_probe(host, paths->pdata[i], NULL);
        if (toolkit && version_matches(toolkit->version, version))
            return toolkit;
    }
    return NULL;
}

static const Toolkit *find_version(Host *host, const char *version, GError **error)
{
    const Toolkit *toolkit = version && strchr(version, '.') ? find_release(host, version) : NULL;
    if (toolkit || (toolkit = newest_match(host_toolkits(host), version)))
        return toolkit;

    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < host->toolkits->len; i++)
        g_string_append_printf(found, "%s%s",
                               i ? ", " : " (found: ", ((Toolkit *)host->toolkits->pdata[i])->version);
    g_string_append(found, found->len ? ")" : "");
    error_set(error, STATUS_ENVIRONMENT, "no CUDA %s here%s; install it with: archproof add cuda%s%s",
              version ? version : "toolkit", found->str, version ? "=" : "", version ? version : "");
    return NULL;
}

static const Toolkit *find_prefix(Host *host, const char *prefix, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(prefix, NULL);
    g_autoptr(GPtrArray) paths = words_new();
    if (g_file_test(absolute, G_FILE_TEST_IS_REGULAR))
        words_add(paths, absolute, NULL);
    tool_glob(paths, absolute, "{bin/nvcc,nvcc}");
    wheels_find(paths, absolute);
    if (paths->len > 0)
        return toolkit_probe(host, paths->pdata[0], error);
    if (strchr(prefix, '/') || g_file_test(prefix, G_FILE_TEST_EXISTS))
        error_set(error, STATUS_ENVIRONMENT,
                  "no toolkit at %s: it has no bin/nvcc; `archproof doctor` lists those found, and "
                  "`archproof add cuda=VERSION` installs one",
                  prefix);
    else
        error_set(error, STATUS_INPUT, "`%s` is no toolkit: give a version such as 12.9, a prefix or `all`",
                  prefix);
    return NULL;
}

const Toolkit *host_toolkit(Host *host, const char *spec, GError **error)
{
    if (spec)
        return store_is_version(spec) ? find_version(host, spec, error) : find_prefix(host, spec, error);
    g_autofree char *nvcc = tool_find("nvcc", g_getenv("PATH"));
    return nvcc ? toolkit_probe(host, nvcc, error) : find_version(host, NULL, error);
}
