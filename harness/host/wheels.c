/* Toolkits from NVIDIA's wheels: installing one with pip, and using one that a Python environment has. */
#include "host/installer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/pool.h"
#include "base/regex.h"
#include "base/text.h"
#include "host/private.h"

/* The package `cuda-toolkit` has an extra for each component, which pins it to the version of that release.
 */
#define CORE_EXTRAS "nvcc,cudart,cccl,crt,nvvm"
/* A wheel that was packed again, as 13.5.79.post1, may be the only one of its release. */
#define RELEASED "^\\d+(\\.\\d+)*(\\.post\\d+)?$"
/* A toolkit under a folder of Python packages. */
#define WHEEL_NVCC "nvidia/cu[0-9]*/bin/nvcc"

void wheels_find(GPtrArray *paths, const char *folder)
{
    tool_glob(paths, folder, "{,{,local/}lib/python3*/{site,dist}-packages/}" WHEEL_NVCC);
}

/* Gives each libNAME.so.N in `from` the name libNAME.so in `to`, unless `from` has that. Returns whether any
 * lacked it. */
static gboolean link_libraries(const char *from, const char *to)
{
    gboolean lacking = FALSE;
    g_autoptr(GPtrArray) names = files_list(from);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *bare = regex_capture(name, "^(lib.+\\.so)\\.[.\\d]+$");
        if (!bare || words_have(names, bare))
            continue;
        g_autofree char *link = g_build_filename(to, bare, NULL), *whole = g_build_filename(from, name, NULL);
        lacking |= files_make_folder(to, NULL) &&
                   (symlink(strcmp(from, to) == 0 ? name : whole, link) == 0 || errno == EEXIST);
    }
    return lacking;
}

char *wheels_link_folder(Host *host, const char *root)
{
    if (!regex_matches(root, "/nvidia/cu\\d+$"))
        return NULL;
    g_autofree char *libraries = g_build_filename(root, "lib", NULL);
    g_autoptr(GPtrArray) names = files_list(libraries);
    g_autoptr(Hash) hash = hash_new();
    hash_words(hash, libraries, words_strv(names));
    g_autofree char *links = g_build_filename(host_cache_folder(host), "links", hash_digest(hash).hex, NULL);
    return link_libraries(libraries, links) ? g_steal_pointer(&links) : NULL;
}

/* Returns what pip printed. It unpacks in TMPDIR, which may be small and is not cleaned after a kill. */
static char *run_pip(const Part *part, const StoreLock *store, char *const *arguments, GError **error)
{
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, "python3", "-m", "pip", "--disable-pip-version-check", "--no-input", NULL);
    words_add_all(argv, arguments);
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "TMPDIR", store->scratch, TRUE);
    g_autoptr(ChildResult) result =
        child_run(&(ChildSpec){.argv = words_strv(argv), .env = env, .folder = store->scratch});
    if (child_succeeded(result))
        return g_strdup(result->output);
    if (result->end == CHILD_NOT_STARTED || strstr(result->output, "No module named pip"))
        error_set(error, STATUS_ENVIRONMENT,
                  "NVIDIA's wheels need python3 with pip, which Debian and Ubuntu have as python3-pip");
    else
        part_set_failure(error, part, "pip", "NVIDIA's wheels", result->output);
    return NULL;
}

/* The newest nvcc of the version asked for. Unlike a dry run, this downloads no wheel. */
static char *find_nvcc_version(const Part *part, const StoreLock *store, GError **error)
{
    g_autofree char *answer =
        run_pip(part, store, (char *[]){"index", "versions", WHEEL_OF_NVCC, NULL}, error);
    if (!answer)
        return NULL;
    g_autofree char *list = regex_capture(answer, "(?m)^Available versions: (.*)");
    g_auto(GStrv) versions = g_strsplit(list ? list : "", ", ", -1);
    for (char **version = versions; *version; version++)
        if (regex_matches(*version, RELEASED) && (!part->version || version_matches(*version, part->version)))
            return g_strdup(*version);
    error_set(error, STATUS_ENVIRONMENT, "NVIDIA's wheels have no nvcc %s; they have %s",
              part->version ? part->version : "at all", list ? list : "none for this machine");
    return NULL;
}

char *wheels_name(const char *package, const char *version)
{
    const Component *component = component_of_package(package);
    if (!component || !component->wheel || strcmp(package, component->package) != 0)
        return NULL;
    int major = g_str_has_suffix(component->wheel, "_cu") ? (int)strcspn(version, ".") : 0;
    return g_strdup_printf("%s%.*s", component->wheel, major, version);
}

/* Adds the components that the prefix lacks, as extras of cuda-toolkit or else as specs of their own. */
static gboolean add_missing(Part *part, GPtrArray *extras, GError **error)
{
    g_autoptr(GPtrArray) wanted = words_new();
    words_add_all(wanted, words_strv(part->libraries));
    for (const Component *each = components; each->name; each++)
        words_add(wanted, each->rule == COMPONENT_USUAL && each->wheel ? each->package : NULL, NULL);
    for (guint i = 0; i < wanted->len; i++) {
        const char *package = wanted->pdata[i];
        const Component *component = component_of_package(package);
        g_autofree char *wheel = wheels_name(package, part_folder_version(part));
        if (!wheel)
            return error_set(error, STATUS_ENVIRONMENT,
                             "NVIDIA's wheels have no %s; %s, or add a toolkit that conda-forge has",
                             component->wheel ? package : component->name,
                             component->wheel ? "link the shared library"
                                              : "build where a driver is installed");
        if (part_has_package(part->prefix, package))
            continue;
        if (strcmp(wheel, component->wheel) == 0)
            words_add_once(extras, component->name);
        else
            words_add_once(part->specs, wheel);
    }
    return TRUE;
}

gboolean wheels_plan(Part *part, const StoreLock *store, GError **error)
{
    g_autofree char *nvcc = NULL;
    if (!part->prefix || !store_is_ready(part->prefix)) {
        if (!(nvcc = find_nvcc_version(part, store, error)))
            return FALSE;
        g_free(part->prefix);
        part->prefix = part_name_prefix(part, nvcc);
    }
    if (store_is_ready(part->prefix) && !store_is_from_wheels(part->prefix))
        return conda_plan(part, store, error);
    g_autoptr(GHashTable) installed = store_packages(part->prefix);
    g_autoptr(GPtrArray) extras = words_new();
    if (!add_missing(part, extras, error))
        return FALSE;
    part->from_wheels = TRUE;
    if (extras->len == 0 && part->specs->len == 0)
        return TRUE;
    /* What is there keeps its version, so that results stay comparable. */
    GHashTableIter each;
    gpointer name, version;
    for (g_hash_table_iter_init(&each, installed); g_hash_table_iter_next(&each, &name, &version);)
        words_printf(part->specs, "%s==%s", (char *)name, (char *)version);
    if (g_hash_table_size(installed) == 0)
        words_printf(part->specs, WHEEL_OF_NVCC "==%s", nvcc);
    words_add(extras, CORE_EXTRAS, NULL);
    g_autofree char *list = words_join(",", extras);
    g_autofree char *release = regex_capture(part_folder_version(part), "^(\\d+\\.\\d+)");
    words_printf(part->specs, "cuda-toolkit[%s]==%s.*", list, release);
    return TRUE;
}

/* A wheel that is released apart from CUDA has a folder of its own in `from`. This puts its files with the
 * toolkit's, which are under `under`, and gives all libraries there the names that -l looks for. */
static gboolean link_separate(const char *prefix, const char *from, const char *under, GError **error)
{
    g_autofree char *include = g_build_filename(under, "include", NULL),
                    *lib = g_build_filename(under, "lib", NULL);
    for (const Component *each = components; each->name; each++) {
        g_autofree char *headers = g_build_filename(from, "nvidia", each->name, "include", NULL),
                        *libraries = g_build_filename(from, "nvidia", each->name, "lib", NULL);
        if (!part_link_names(prefix, headers, include, "^[^_]", error) ||
            !part_link_names(prefix, libraries, lib, "^lib", error))
            return FALSE;
    }
    g_autofree char *folder = g_build_filename(prefix, lib, NULL);
    link_libraries(folder, folder);
    return TRUE;
}

/* Gives the prefix the names that linkers and build systems look for, and where nvlink looks for libnvvm. */
static gboolean complete_layout(const char *prefix, GError **error)
{
    return link_separate(prefix, STORE_WHEEL_RECORDS, "", error) &&
           part_link(prefix, "lib64", "lib", error) && part_link(prefix, "nvvm/lib64", "../lib", error);
}

static gboolean install(const Part *part, const StoreLock *store, GPtrArray *specs, const char *target,
                        GError **error)
{
    g_autoptr(GPtrArray) arguments = words_new();
    words_add(arguments, "install", "--quiet", "--no-user", "--no-compile",
              "--only-binary=:all:", "--no-warn-conflicts", "--target", target, NULL);
    words_add_all(arguments, words_strv(specs));
    g_autofree char *said = run_pip(part, store, words_strv(arguments), error);
    return said != NULL;
}

gboolean wheels_supplement(const Part *part, const StoreLock *store, const char *staged, const char *under,
                           GError **error)
{
    g_autoptr(GHashTable) installed = store_packages(part->prefix);
    g_autoptr(GPtrArray) specs = words_new();
    for (const Component *each = components; each->name; each++) {
        if (each->rule != COMPONENT_WHEEL_ONLY)
            continue;
        g_autofree char *wheel = wheels_name(each->package, part_folder_version(part));
        const char *version = g_hash_table_lookup(installed, wheel);
        if (version || words_have(part->libraries, each->package))
            words_printf(specs, "%s%s%s", wheel, version ? "==" : "", version ?: "");
    }
    g_autofree char *target = g_build_filename(staged, STORE_SUPPLEMENTS, NULL);
    return specs->len == 0 || (install(part, store, specs, target, error) &&
                               link_separate(staged, STORE_SUPPLEMENTS, under, error));
}

gboolean wheels_install(const Part *part, const StoreLock *store, const char *staged, GError **error)
{
    g_autofree char *target = g_strconcat(staged, ".wheels", NULL);
    if (!install(part, store, part->specs, target, error))
        return FALSE;
    g_autofree char *major = regex_capture(part_folder_version(part), "^(\\d+)");
    g_autofree char *toolkit = g_strdup_printf("%s/nvidia/cu%s", target, major);
    /* The rest is each wheel's record and licence. */
    g_autofree char *records = g_build_filename(staged, STORE_WHEEL_RECORDS, NULL);
    return part_move(toolkit, staged, error) && part_move(target, records, error) &&
           complete_layout(staged, error);
}
