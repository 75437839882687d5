/* What one toolkit is, learned by asking its nvcc. */
#include "host/private.h"

#include <string.h>

#include "base/error.h"
#include "base/files.h"
#include "base/regex.h"
#include "base/text.h"
#include "host/store.h"

static const char *const tool_names[] = {"cicc", "cudafe++", "ptxas", "fatbinary", "nvlink"};

/* A dry run starts with the variables of nvcc.profile. Empty for one that is not set. */
static char *setting(const char *dryrun, const char *name)
{
    g_autofree char *start = g_strdup_printf("#$ %s=", name);
    const char *line = g_strrstr(dryrun, start);
    const char *value = line ? line + strlen(start) : "";
    return g_strndup(value, strcspn(value, "\n"));
}

static char *real_nvcc(const char *dryrun)
{
    g_autofree char *here = setting(dryrun, "_HERE_");
    return g_build_filename(here, "nvcc", NULL);
}

static void stamp_nvcc(Hash *hash, const char *nvcc)
{
    g_autofree char *profile = g_strconcat(nvcc, ".profile", NULL);
    tool_stamp(hash, nvcc);
    tool_stamp(hash, profile);
}

/* A wrapper may choose another nvcc at any time, so only an nvcc that answers for itself is remembered. */
static char *query_dryrun(Host *host, const char *nvcc, GError **error)
{
    char *argv[] = {(char *)nvcc, "--dryrun", "--keep", "-x", "cu", "-c", "/dev/null", NULL};
    g_autoptr(Hash) state = hash_new();
    stamp_nvcc(state, nvcc);
    hash_text(state, "PATH", g_getenv("PATH"));
    g_autofree char *dryrun = tool_cache_get(host, argv, hash_digest(state));
    if (dryrun)
        return g_steal_pointer(&dryrun);

    /* Without a gcc on PATH it fails, but only after printing its variables. */
    gboolean succeeded;
    if (!(dryrun = tool_run(host, argv, &succeeded, error)))
        return NULL;
    if (!strstr(dryrun, "#$ _HERE_=")) {
        tool_set_error(error, nvcc, dryrun);
        return NULL;
    }
    g_autofree char *real = real_nvcc(dryrun);
    if (succeeded && !tool_is_wrapper(nvcc, real))
        tool_cache_put(host, argv, hash_digest(state), dryrun);
    return g_steal_pointer(&dryrun);
}

static Digest identify(const char *nvcc, const char *dryrun)
{
    g_autoptr(Hash) hash = hash_new();
    g_autofree char *real = real_nvcc(dryrun);
    stamp_nvcc(hash, real);
    if (tool_is_wrapper(nvcc, real)) {
        /* The steps show the flags that a wrapper adds. */
        g_autoptr(GPtrArray) steps = regex_capture_all(dryrun, "(?m)^#\\$ (?!\\w+=)(.*)");
        hash_words(hash, "steps", words_strv(steps));
        tool_stamp(hash, nvcc);
    }
    g_autofree char *path = setting(dryrun, "PATH");
    for (gsize i = 0; i < G_N_ELEMENTS(tool_names); i++) {
        g_autofree char *tool = tool_find(tool_names[i], path);
        tool_stamp(hash, tool);
    }
    g_autofree char *libdevice = setting(dryrun, "NVVMIR_LIBRARY_DIR");
    g_autofree char *bitcode = g_build_filename(libdevice, "libdevice.10.bc", NULL);
    tool_stamp(hash, *libdevice ? bitcode : NULL);
    return hash_digest(hash);
}

/* Adds the folders that a variable of -I, -isystem or -L flags names. */
static void add_folders(GPtrArray *folders, const char *dryrun, const char *name)
{
    g_autofree char *flags = setting(dryrun, name);
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(flags, NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++) {
        const char *folder = strchr(*word, '/');
        if (folder && !g_str_has_suffix(folder, "/stubs"))
            g_ptr_array_add(folders, files_resolve(folder));
    }
}

char *toolkit_find_file(char *const *folders, const char *name)
{
    for (; *folders; folders++) {
        g_autofree char *path = g_build_filename(*folders, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static gboolean has_library(char *const *folders, const char *name)
{
    g_autofree char *shared_name = g_strdup_printf("lib%s.so", name);
    g_autofree char *static_name = g_strdup_printf("lib%s.a", name);
    g_autofree char *shared = toolkit_find_file(folders, shared_name);
    g_autofree char *archive = shared ? NULL : toolkit_find_file(folders, static_name);
    return shared || archive;
}

static void read_layout(Host *host, Toolkit *toolkit, const char *dryrun)
{
    g_autoptr(GPtrArray) includes = words_new(), libraries = words_new();
    add_folders(includes, dryrun, "INCLUDES");
    add_folders(includes, dryrun, "SYSTEM_INCLUDES");
    add_folders(libraries, dryrun, "LIBRARIES");

    /* A distribution keeps the tools in a folder of their own, and the headers with the system's. */
    g_autofree char *here = setting(dryrun, "_HERE_");
    g_autofree char *bin = files_resolve(here);
    toolkit->root =
        includes->len == 0 && files_is_inside(bin, "/usr/lib") ? g_strdup("/usr") : g_path_get_dirname(bin);
    /* Some conda packages put the libraries in lib/, where nvcc does not look. It is only a last resort,
     * since it also holds a libstdc++ that would displace the host compiler's. */
    if (!has_library(words_strv(libraries), "cudart_static") && !has_library(words_strv(libraries), "cudart"))
        words_printf(libraries, "%s/lib", toolkit->root);
    g_autofree char *links = wheels_link_folder(host, toolkit->root);
    words_add(libraries, links, NULL);
    toolkit->include_dirs = g_strdupv(words_strv(includes));
    toolkit->library_dirs = g_strdupv(words_strv(libraries));
}

static int header_number(const char *text, const char *pattern)
{
    g_autofree char *number = regex_capture(text, pattern);
    return number ? (int)g_ascii_strtoll(number, NULL, 10) : 0;
}

static void read_headers(Toolkit *toolkit)
{
    g_autoptr(GPtrArray) folders = words_new();
    words_add_all(folders, toolkit->include_dirs);
    words_printf(folders, "%s/include", toolkit->root);
    g_autofree char *cub = toolkit_find_file(words_strv(folders), "cub/version.cuh");
    toolkit->cub_version = cub ? cub_read_version(cub) : NULL;

    g_autofree char *config = toolkit_find_file(words_strv(folders), "crt/host_config.h");
    g_autofree char *text = NULL;
    if (!config || !g_file_get_contents(config, &text, NULL, NULL))
        return;
    toolkit->newest_gcc = header_number(text, "(?m)^#if __GNUC__ > (\\d+)");
    toolkit->newest_clang = MAX(0, header_number(text, "(?m)^#if \\(__clang_major__ >= (\\d+)") - 1);
}

static gboolean read_version(Host *host, Toolkit *toolkit, GError **error)
{
    g_autofree char *answer =
        tool_run_cached(host, (char *[]){toolkit->nvcc, "--version", NULL}, toolkit->identity, error);
    return answer && ((toolkit->version = regex_capture(answer, ", V(\\d+\\.\\d+[.\\d]*)")) ||
                      error_set(error, STATUS_ENVIRONMENT, "%s --version states no version", toolkit->nvcc));
}

/* --list-gpu-code leaves out the `a` and `f` forms. The values that --gpu-code allows have them all. */
static gboolean read_targets(Host *host, Toolkit *toolkit, GError **error)
{
    g_autofree char *help =
        tool_run_cached(host, (char *[]){toolkit->nvcc, "--help", NULL}, toolkit->identity, error);
    if (!help)
        return FALSE;
    const char *option = strstr(help, "\n--gpu-code");
    const char *values = option ? strstr(option, "Allowed values") : NULL;
    g_autofree char *sentence = values ? g_strndup(values, strcspn(values, ".")) : g_strdup("");
    g_auto(GStrv) names = g_strsplit(sentence, "'", -1);
    toolkit->targets = target_set_new();
    Target target;
    for (char **name = names; *name; name++)
        if (target_parse(*name, &target))
            target_set_add(toolkit->targets, target);
    return toolkit->targets->len > 0 ||
           error_set(error, STATUS_ENVIRONMENT, "%s --help lists no targets for --gpu-code", toolkit->nvcc);
}

/* nvcc finds its profile beside the name that it is called by, so links to it are followed. A link to a
 * program of another name, such as ccache, needs the name that it has. */
static char *callable_path(const char *nvcc)
{
    g_autofree char *resolved = files_resolve(nvcc);
    return g_str_has_suffix(resolved, "/nvcc") ? g_steal_pointer(&resolved)
                                               : g_canonicalize_filename(nvcc, NULL);
}

const Toolkit *toolkit_probe(Host *host, const char *nvcc, GError **error)
{
    g_autoptr(Toolkit) toolkit = g_new0(Toolkit, 1);
    toolkit->nvcc = callable_path(nvcc);
    for (guint i = 0; i < host->known_toolkits->len; i++) {
        const Toolkit *known = host->known_toolkits->pdata[i];
        if (strcmp(known->nvcc, toolkit->nvcc) == 0)
            return known;
    }
    g_autofree char *dryrun = query_dryrun(host, toolkit->nvcc, error);
    if (!dryrun)
        return NULL;
    toolkit->identity = identify(toolkit->nvcc, dryrun);
    if (!read_version(host, toolkit, error) || !read_targets(host, toolkit, error))
        return NULL;
    read_layout(host, toolkit, dryrun);
    read_headers(toolkit);
    g_ptr_array_add(host->known_toolkits, toolkit);
    return g_steal_pointer(&toolkit);
}

/* What `-arch=all` or `-arch=all-major` builds. */
static gboolean expand_keyword(Host *host, const Toolkit *toolkit, const char *word, TargetSet *into,
                               GError **error)
{
    const HostCxx *cxx = host_cxx(host, NULL, toolkit, error);
    if (!cxx)
        return FALSE;
    char *argv[] = {toolkit->nvcc, "--dryrun", "-ccbin", cxx->path,   "-arch", (char *)word,
                    "-x",          "cu",       "-c",     "/dev/null", NULL};
    g_autofree char *dryrun = tool_run_cached(host, argv, toolkit->identity, error);
    if (!dryrun)
        return FALSE;
    g_autoptr(GPtrArray) images = regex_capture_all(dryrun, "--image3=kind=((?:elf|ptx),sm=\\w+)");
    for (guint i = 0; i < images->len; i++) {
        const char *image = images->pdata[i];
        g_autofree char *name = g_strconcat(*image == 'p' ? "compute_" : "sm_", strchr(image, '=') + 1, NULL);
        Target target;
        if (target_parse(name, &target))
            target_set_add(into, target);
    }
    return images->len > 0 ||
           error_set(error, STATUS_ENVIRONMENT, "cannot tell what `%s` means to CUDA %s; name the targets",
                     word, toolkit->version);
}

static gboolean add_native(Host *host, TargetSet *targets, GError **error)
{
    const Driver *driver = host_driver(host, error);
    if (!driver)
        return FALSE;
    if (driver->gpus->len == 0)
        return error_set(error, STATUS_ENVIRONMENT,
                         "`native` needs a GPU, but %s; name the targets, or give --fallback LIST",
                         driver->absence);
    g_autoptr(TargetSet) cubins = target_set_new();
    driver_add_cubins(driver, NULL, cubins);
    target_set_add_all(targets, cubins);
    target_set_add(targets, target_as_ptx(target_set_at(cubins, cubins->len - 1)));
    return TRUE;
}

gboolean host_fall_back(Host *host, ArchList *list, const ArchList *fallback, GPtrArray *notes,
                        GError **error)
{
    if (fallback && fallback->keywords & ARCH_NATIVE)
        return error_set(error, STATUS_INPUT, "--fallback: `native` cannot stand in for itself; name archs");
    if (!fallback || !(list->keywords & ARCH_NATIVE))
        return TRUE;
    const Driver *driver = host_driver(host, error);
    if (!driver || driver->gpus->len)
        return driver != NULL;
    words_printf_once(notes, "warning: `native` found no GPU, so it falls back to %s: %s", fallback->text,
                      driver->absence);
    for (guint i = 0; i < fallback->notes->len; i++)
        words_add_once(notes, fallback->notes->pdata[i]);
    list->keywords = (list->keywords & ~(guint)ARCH_NATIVE) | fallback->keywords;
    target_set_add_all(list->targets, fallback->targets);
    return TRUE;
}

TargetSet *host_resolve_archs(Host *host, const ArchList *list, const Toolkit *toolkit, GError **error)
{
    g_autoptr(TargetSet) targets = target_set_new();
    target_set_add_all(targets, list->targets);
    if ((list->keywords & ARCH_NATIVE) && !add_native(host, targets, error))
        return NULL;
    if (!(list->keywords & (ARCH_ALL | ARCH_ALL_MAJOR | ARCH_EVERY)))
        return g_steal_pointer(&targets);
    if (!toolkit && !(toolkit = host_toolkit(host, NULL, error)))
        return NULL;
    if (list->keywords & ARCH_EVERY)
        target_set_add_all(targets, toolkit->targets);
    if (((list->keywords & ARCH_ALL) && !expand_keyword(host, toolkit, "all", targets, error)) ||
        ((list->keywords & ARCH_ALL_MAJOR) && !expand_keyword(host, toolkit, "all-major", targets, error)))
        return NULL;
    return g_steal_pointer(&targets);
}

gboolean toolkit_has_library(const Toolkit *toolkit, const char *name)
{
    /* nvlink loads this one for LTO from its own folder alone, which a toolkit put together from wheels
     * lacks. */
    g_autofree char *nvvm = g_build_filename(toolkit->root, "nvvm/lib64", NULL);
    return has_library(strcmp(name, "nvvm") == 0 ? (char *[]){nvvm, NULL} : toolkit->library_dirs, name);
}

char *toolkit_release(const Toolkit *toolkit)
{
    char *added = store_is_ready(toolkit->root) ? regex_capture(toolkit->root, "/cuda-([.\\d]+)$") : NULL;
    return added ? added : regex_capture(toolkit->version, "^(\\d+\\.\\d+)");
}
