#include "host/private.h"

#include "base/error.h"
#include "base/text.h"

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

static gboolean add_native(Host *host, TargetSet *targets, GError **error)
{
    const Driver *driver = host_driver(host, error);
    if (!driver)
        return FALSE;
    if (driver->gpus->len == 0)
        return error_set(error, STATUS_ENVIRONMENT,
                         "`native` needs a GPU, but %s; name the targets, or give --fallback LIST",
                         driver->absence);
    Target highest = TARGET_HOST;
    for (guint i = 0; i < driver->gpus->len; i++) {
        Target cubin = {.arch = (guint16)g_array_index(driver->gpus, Gpu, i).arch};
        target_set_add(targets, cubin);
        highest.arch = MAX(highest.arch, cubin.arch);
    }
    target_set_add(targets, target_as_ptx(highest));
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
    if (((list->keywords & ARCH_ALL) && !toolkit_expand(host, toolkit, "all", targets, error)) ||
        ((list->keywords & ARCH_ALL_MAJOR) && !toolkit_expand(host, toolkit, "all-major", targets, error)))
        return NULL;
    return g_steal_pointer(&targets);
}
