/* The host object, and how it finds tools, asks them about themselves and caches what they said. */
#include "host/private.h"

#include <glob.h>
#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/pool.h"
#include "base/text.h"

#define TOOL_TIMEOUT 60 /* seconds; a cold network file system can take many */

/* Each changes a build without showing in its command. */
static const char *const unseen_variables[] = {
    /* nvcc's own */
    "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
    /* those that nvcc.profile adds to, or that nvcc reads as it does them */
    "INCLUDES", "SYSTEM_INCLUDES", "LIBRARIES", "CUDAFE_FLAGS", "PTXAS_FLAGS", "OCG_FLAGS", "NVLINK_FLAGS",
    "NVVM_FLAGS", "LLVMC_FLAGS", "LLVMDIS_FLAGS", "NVASM_FLAGS", "NVDISASM_FLAGS", "CICC_PATH",
    "NVVMIR_LIBRARY_DIR",
    /* the host compiler's and the linker's */
    "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
    "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "CCC_OVERRIDE_OPTIONS", "LD_RUN_PATH", NULL};

void toolkit_free(gpointer data)
{
    Toolkit *toolkit = data;
    g_free(toolkit->version);
    g_free(toolkit->nvcc);
    g_free(toolkit->root);
    g_strfreev(toolkit->include_dirs);
    g_strfreev(toolkit->library_dirs);
    g_free(toolkit->cub_version);
    g_clear_pointer(&toolkit->targets, g_array_unref);
    g_free(toolkit);
}

static void cxx_free(gpointer data)
{
    HostCxx *cxx = data;
    g_free(cxx->name);
    g_free(cxx->path);
    g_strfreev(cxx->include_dirs);
    g_free(cxx);
}

static void cub_free(gpointer data)
{
    Cub *cub = data;
    g_free(cub->version);
    g_free(cub->thrust_version);
    g_strfreev(cub->include_dirs);
    g_free(cub);
}

Host *host_new(const char *cache_folder)
{
    Host *host = g_new0(Host, 1);
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "archproof", NULL);
    host->cache_folder = g_canonicalize_filename(cache_folder ? cache_folder : usual, NULL);
    host->environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    host->ignored_variables = words_new();
    for (const char *const *name = unseen_variables; *name; name++) {
        const char *value = g_getenv(*name);
        if (value && *value)
            words_add(host->ignored_variables, *name, NULL);
        host->environment = g_environ_unsetenv(host->environment, *name);
    }
    host->faults = words_new();
    host->known_toolkits = g_ptr_array_new_with_free_func(toolkit_free);
    host->known_cxxs = g_ptr_array_new_with_free_func(cxx_free);
    host->known_cubs = g_ptr_array_new_with_free_func(cub_free);
    host->cxx_by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return host;
}

void host_free(Host *host)
{
    GPtrArray *lists[] = {host->ignored_variables, host->faults,   host->known_toolkits, host->known_cxxs,
                          host->known_cubs,        host->toolkits, host->cxxs,           host->cubs};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(&lists[i], g_ptr_array_unref);
    g_hash_table_unref(host->cxx_by_path);
    g_clear_pointer(&host->driver, driver_free);
    g_strfreev(host->environment);
    g_free(host->cache_folder);
    g_free(host);
}

const char *host_cache_folder(const Host *host)
{
    return host->cache_folder;
}

char *const *host_build_environment(Host *host)
{
    return host->environment;
}

char *const *host_ignored_variables(Host *host)
{
    return words_strv(host->ignored_variables);
}

const GPtrArray *host_faults(const Host *host)
{
    return host->faults;
}

const Driver *host_driver(Host *host, GError **error)
{
    if (!host->driver)
        host->driver = driver_query(error);
    return host->driver;
}

char *tool_run(Host *host, char *const *argv, gboolean *succeeded, GError **error)
{
    /* Some tools print their working folder, which must not become part of their identity. */
    ChildSpec spec = {
        .argv = argv, .env = host_build_environment(host), .folder = "/", .timeout = TOOL_TIMEOUT};
    g_autoptr(ChildResult) result = child_run(&spec);
    *succeeded = child_succeeded(result);
    if (result->end == CHILD_EXITED)
        return g_strdup(result->output);
    tool_set_error(error, argv[0],
                   result->end == CHILD_TIMED_OUT   ? "no answer in " G_STRINGIFY(TOOL_TIMEOUT) " s"
                   : result->end == CHILD_SIGNALLED ? g_strsignal(result->code)
                                                    : result->output);
    return NULL;
}

static char *cache_path(Host *host, char *const *argv, Digest state)
{
    g_autoptr(Hash) hash = hash_new();
    hash_words(hash, "command", argv);
    hash_text(hash, "state", state.hex);
    return g_build_filename(host_cache_folder(host), "tools", hash_digest(hash).hex, NULL);
}

/* An entry is the answer's digest, then the answer. */
char *tool_cache_get(Host *host, char *const *argv, Digest state)
{
    const gsize head = sizeof state.hex - 1;
    g_autofree char *path = cache_path(host, argv, state);
    g_autofree char *entry = NULL;
    gsize size;
    if (!g_file_get_contents(path, &entry, &size, NULL) || size < head ||
        memcmp(entry, digest_of(entry + head, size - head).hex, head) != 0)
        return NULL;
    return g_strdup(entry + head);
}

void tool_cache_put(Host *host, char *const *argv, Digest state, const char *answer)
{
    g_autofree char *path = cache_path(host, argv, state);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *entry = g_strconcat(digest_of(answer, strlen(answer)).hex, answer, NULL);
    if (files_make_folder(folder, NULL))
        files_write_text(path, entry, NULL);
}

char *tool_run_cached(Host *host, char *const *argv, Digest state, GError **error)
{
    g_autofree char *answer = tool_cache_get(host, argv, state);
    if (answer)
        return g_steal_pointer(&answer);
    gboolean succeeded;
    answer = tool_run(host, argv, &succeeded, error);
    if (!succeeded) {
        if (answer)
            tool_set_error(error, argv[0], answer);
        return NULL;
    }
    tool_cache_put(host, argv, state, answer);
    return g_steal_pointer(&answer);
}

void tool_set_error(GError **error, const char *tool, const char *output)
{
    g_autofree char *text = g_strstrip(g_strdup(output));
    const char *last = strrchr(text, '\n');
    error_set(error, STATUS_ENVIRONMENT, "%s does not work: %.300s", tool,
              last    ? last + 1
              : *text ? text
                      : "it printed nothing");
}

gboolean tool_is_wrapper(const char *tool, const char *real)
{
    g_autofree char *front = files_resolve(tool);
    g_autofree char *back = files_resolve(real);
    if (strcmp(front, back) != 0)
        return TRUE;
    /* `exec -a` lets the real program take a script's name. */
    g_autoptr(GMappedFile) file = g_mapped_file_new(front, FALSE, NULL);
    return file && g_mapped_file_get_length(file) >= 2 &&
           memcmp(g_mapped_file_get_contents(file), "#!", 2) == 0;
}

void tool_stamp(Hash *hash, const char *path)
{
    g_autofree char *resolved = path ? files_resolve(path) : NULL;
    if (resolved)
        hash_stamp(hash, resolved);
}

static gboolean is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

char *tool_find(const char *name, const char *folders)
{
    g_auto(GStrv) list = g_strsplit(folders ? folders : "", ":", -1);
    for (char **folder = list; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (is_program(path))
            return g_path_is_absolute(path) ? g_steal_pointer(&path) : g_canonicalize_filename(path, NULL);
    }
    return NULL;
}

void tool_glob(GPtrArray *paths, const char *folder, const char *pattern)
{
    if (!folder || !g_path_is_absolute(folder))
        return;
    /* A backslash makes any character plain. */
    g_autofree char *literal = g_regex_escape_string(folder, -1);
    g_autofree char *whole = g_build_filename(literal, pattern, NULL);
    glob_t found = {0};
    if (glob(whole, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (is_program(found.gl_pathv[i]))
                words_add(paths, found.gl_pathv[i], NULL);
    globfree(&found);
}
