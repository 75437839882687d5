#include "host/conflicts.h"

#include <string.h>

#include "base/env.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/load.h"

/* Adds "CUDA 12.0.76, 12.4.131: TEXT", so that a conflict shared by several toolkits is said once. */
typedef gboolean (*Clashes)(const Toolkit *toolkit, gconstpointer other);

static void G_GNUC_PRINTF(5, 6) add_for_toolkits(GPtrArray *conflicts, Host *host, Clashes clashes,
                                                 gconstpointer other, const char *format, ...)
{
    const GPtrArray *toolkits = host_toolkits(host);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < toolkits->len; i++) {
        const Toolkit *toolkit = toolkits->pdata[i];
        if (clashes(toolkit, other))
            g_string_append_printf(line, "%s%s", line->len ? ", " : "CUDA ",
                                   facts_cuda_name(load_cuda_number(toolkit->version)));
    }
    if (!line->len)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(line, ": "), format, arguments);
    va_end(arguments);
    words_add(conflicts, line->str, NULL);
}

static gboolean refuses_cxx(const Toolkit *toolkit, gconstpointer cxx)
{
    return !toolkit_accepts_cxx(toolkit, cxx);
}

static void check_compilers(GPtrArray *conflicts, Host *host)
{
    const GPtrArray *cxxs = host_cxxs(host), *toolkits = host_toolkits(host);
    for (guint i = 0; i < cxxs->len; i++)
        add_for_toolkits(conflicts, host, refuses_cxx, cxxs->pdata[i], "%s is too new as a host compiler",
                         ((HostCxx *)cxxs->pdata[i])->name);
    for (guint i = 0; i < toolkits->len; i++) {
        const Toolkit *toolkit = toolkits->pdata[i];
        const HostCxx *cxx = host_cxx(host, NULL, toolkit, NULL);
        if (toolkit->newest_gcc && !(cxx && toolkit_accepts_cxx(toolkit, cxx)))
            words_printf(conflicts,
                         "CUDA %s accepts no host compiler that is here; run: archproof add gcc=%d",
                         toolkit->version, toolkit->newest_gcc);
    }
}

static gboolean has_other_thrust(const Toolkit *toolkit, gconstpointer version)
{
    return toolkit->cub_version && strcmp(toolkit->cub_version, version) != 0;
}

static gboolean has_newer_cccl(const Toolkit *toolkit, gconstpointer version)
{
    return toolkit->cub_version && version_compare(toolkit->cub_version, version) > 0;
}

static void check_cubs(GPtrArray *conflicts, Host *host)
{
    const GPtrArray *cubs = host_cubs(host);
    for (guint i = 0; i < cubs->len; i++) {
        const Cub *cub = cubs->pdata[i];
        if (cub->thrust_version)
            add_for_toolkits(conflicts, host, has_newer_cccl, cub->version,
                             "CCCL %s is older than the bundled one, which CCCL does not support",
                             cub->version);
        else
            add_for_toolkits(conflicts, host, has_other_thrust, cub->version,
                             "Thrust refuses the lone CUB %s, since their versions differ", cub->version);
    }
}

/* The CUB in a folder, unless it is the given toolkit's own or has that one's version. */
static char *stray_cub_in(const char *folder, const Toolkit *toolkit)
{
    g_autofree char *header = g_build_filename(folder, "cub/version.cuh", NULL);
    g_autofree char *version = cub_read_version(header);
    return version && has_other_thrust(toolkit, version) ? g_steal_pointer(&version) : NULL;
}

/* Says so for the first CUB in these folders that is not the toolkit's. */
static void check_folders(GPtrArray *conflicts, const Toolkit *toolkit, char *const *folders,
                          const char *source, const char *effect)
{
    for (; *folders; folders++) {
        g_autofree char *version = stray_cub_in(*folders, toolkit);
        if (version)
            words_printf(
                conflicts,
                "a stray CUB %s is in %s, from %s, and CUDA %s has Thrust %s. %s Take it off the include "
                "path: THRUST_IGNORE_CUB_VERSION_CHECK only hides the clash",
                version, *folders, source, toolkit->version, toolkit->cub_version, effect);
    }
}

static GPtrArray *folders_in_flags(const char *flags)
{
    GPtrArray *folders = words_new();
    g_auto(GStrv) words = g_strsplit_set(flags, " \t\"'=,", -1);
    for (char **word = words; *word; word++)
        if (**word != '-' || g_str_has_prefix(*word, "-I"))
            words_add(folders, **word == '-' ? *word + 2 : *word, NULL);
    return folders;
}

static void check_strays(GPtrArray *conflicts, Host *host, const Toolkit *toolkit)
{
    static const char outside[] = "archproof ignores the variable, but other builds can pick it up.";
    for (const char *const *name = (const char *[]){"CPATH", "CPLUS_INCLUDE_PATH", NULL}; *name; name++) {
        g_auto(GStrv) folders = env_folders(*name);
        check_folders(conflicts, toolkit, folders, *name, outside);
    }
    for (const char *const *name = (const char *[]){"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", NULL}; *name;
         name++) {
        g_autoptr(GPtrArray) folders = folders_in_flags(g_getenv(*name) ? g_getenv(*name) : "");
        check_folders(conflicts, toolkit, words_strv(folders), *name, "Every nvcc call takes it.");
    }
    const HostCxx *cxx = host_cxx(host, NULL, toolkit, NULL);
    g_autofree char *source = cxx ? g_strconcat("the search path of ", cxx->name, NULL) : NULL;
    if (cxx)
        check_folders(conflicts, toolkit, cxx->include_dirs, source,
                      "A build that searches that folder before the toolkit's takes it.");
}

static gboolean outdates_driver(const Toolkit *toolkit, gconstpointer driver)
{
    return load_cuda_number(toolkit->version) / 1000 > ((const Driver *)driver)->cuda / 1000;
}

static gboolean outdates_jit(const Toolkit *toolkit, gconstpointer driver)
{
    Target ptx = target_as_ptx(target_set_at(toolkit->targets, 0));
    return load_predict(ptx, load_cuda_number(toolkit->version), ptx.arch, ((const Driver *)driver)->cuda) ==
           LOAD_PTX_TOO_NEW;
}

static gboolean builds_nothing_for(const Toolkit *toolkit, gconstpointer gpu)
{
    return load_choose(toolkit->targets, 0, ((const Gpu *)gpu)->arch, 0, NULL) == LOAD_NO_IMAGE;
}

static gboolean builds_only_ptx_for(const Toolkit *toolkit, gconstpointer gpu)
{
    return load_choose(toolkit->targets, 0, ((const Gpu *)gpu)->arch, 0, NULL) == LOAD_JIT;
}

static void check_driver(GPtrArray *conflicts, Host *host, const Driver *driver)
{
    const char *known = facts_cuda_name(driver->cuda);
    add_for_toolkits(conflicts, host, outdates_driver, driver,
                     "nothing runs on this driver, which knows CUDA %s; update the driver", known);
    add_for_toolkits(conflicts, host, outdates_jit, driver,
                     "cubins load, but PTX is too new for this driver, which knows CUDA %s", known);
    for (guint i = 0; i < driver->gpus->len; i++) {
        const Gpu *gpu = &g_array_index(driver->gpus, Gpu, i);
        add_for_toolkits(conflicts, host, builds_nothing_for, gpu,
                         "no target loads on the %s (sm_%d); use an older toolkit", gpu->name, gpu->arch);
        add_for_toolkits(conflicts, host, builds_only_ptx_for, gpu,
                         "only PTX loads on the %s (sm_%d); cubins need a newer toolkit", gpu->name,
                         gpu->arch);
    }
}

GPtrArray *conflicts_find(Host *host, const Driver *driver)
{
    GPtrArray *conflicts = words_new();
    const Toolkit *usual = host_toolkit(host, NULL, NULL);
    if (usual)
        check_strays(conflicts, host, usual);
    check_compilers(conflicts, host);
    check_cubs(conflicts, host);
    if (driver && driver->cuda)
        check_driver(conflicts, host, driver);
    return conflicts;
}
