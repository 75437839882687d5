#include "pretend/watch.h"

#include <errno.h>
#include <unistd.h>

#include "base/carry.h"
#include "base/env.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "host/driver_api.h"
#include "matrix/pretended.h"
#include "pretend/answers.h"
#include "pretend/fatbins.h"
#include "pretend/helper.h"
#include "pretend/stubs.h"

CARRY(shim_library, SHIM_FOLDER "/" DRIVER_LIBRARY);
CARRY(nvml_library, SHIM_FOLDER "/" NVML_LIBRARY);
CARRY(auditor_library, SHIM_FOLDER "/" SHIM_AUDITOR);

struct Watch {
    WatchSpec spec; /* with interned strings */
    GpuLimits limits;
    Trace *trace;
    gboolean preparing;
};

static const char *path_in(const Watch *watch, const char *name)
{
    g_autofree char *path = g_build_filename(watch->spec.folder, name, NULL);
    return text_intern(path);
}

gboolean watch_set_code(Watch *watch, const char *code, const char *ptx_store, const char *nvcc,
                        GError **error)
{
    WatchSpec *spec = &watch->spec;
    g_autofree char *resolved = code ? files_resolve(code) : NULL;
    g_autofree char *store = ptx_store ? files_resolve(ptx_store) : NULL;
    spec->code = text_intern(resolved);
    spec->ptx_store = text_intern(store);
    if (!spec->platform.as)
        return TRUE;
    g_autofree char *compiler = nvcc ? files_resolve(nvcc) : NULL;
    g_autofree char *tools = nvcc ? g_path_get_dirname(compiler) : NULL, *cache = files_resolve(spec->cache);
    g_autoptr(json_t) json = json_pack(
        "{sisisisososososI}", "as", pretended_arch(spec->platform.as), "gpu", spec->platform.gpu->arch,
        "driver", spec->platform.driver->cuda, "code", json_text(spec->code), "ptx_store", json_text(store),
        "tools", json_text(tools), "cache", json_text(cache), "cache_limit", (json_int_t)spec->cache_limit);
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    /* Replacing a file waits for the disk. */
    files_remove(path_in(watch, SWAP_SPEC));
    return files_write_text(path_in(watch, SWAP_SPEC), text, error);
}

/* A native run gets neither, so that it differs as little as may be from one without archproof. */
static gboolean add_pretence(const Watch *watch, GError **error)
{
    const char *nvml = watch->spec.platform.driver->nvml;
    return files_write(path_in(watch, SHIM_AUDITOR), auditor_library, CARRIED_SIZE(auditor_library), 0777,
                       error) &&
           (!nvml || (files_write(path_in(watch, NVML_LIBRARY), nvml_library, CARRIED_SIZE(nvml_library),
                                  0777, error) &&
                      files_link(path_in(watch, SHIM_NVML), nvml, error)));
}

Watch *watch_new(const WatchSpec *spec, GError **error)
{
    g_autoptr(Watch) watch = g_new0(Watch, 1);
    g_autofree char *folder = g_canonicalize_filename(spec->folder, NULL);
    watch->spec = *spec;
    watch->spec.folder = text_intern(folder);
    watch->spec.cache = text_intern(spec->cache);
    watch->trace = trace_new();
    ShimSettings settings = {.real_arch = spec->platform.gpu->arch, .archproof_process = getpid()};
    answers_fill(&spec->platform, &settings);
    watch->limits = settings.as;
    g_strlcpy(settings.archproof, files_program(), sizeof settings.archproof);
    files_remove(folder);
    gboolean made =
        files_make_folder(folder, error) &&
        files_write(path_in(watch, DRIVER_LIBRARY), shim_library, CARRIED_SIZE(shim_library), 0777, error) &&
        (!spec->platform.as || add_pretence(watch, error)) &&
        files_link(path_in(watch, "libcuda.so"), DRIVER_LIBRARY, error) &&
        files_link(path_in(watch, SHIM_DRIVER), spec->platform.driver->library, error) &&
        files_write(path_in(watch, SHIM_SETTINGS), &settings, sizeof settings, 0666, error) &&
        files_write(path_in(watch, SHIM_TRACE), "", 0, 0666, error) &&
        watch_set_code(watch, spec->code, spec->ptx_store, spec->nvcc, error);
    return made ? g_steal_pointer(&watch) : NULL;
}

void watch_free(Watch *watch)
{
    files_remove(watch->spec.folder);
    trace_free(watch->trace);
    g_free(watch);
}

/* What it could not do is found again, and told, when the command loads that code. */
static void prepared(const ChildResult *result G_GNUC_UNUSED, gpointer watch)
{
    ((Watch *)watch)->preparing = FALSE;
}

void watch_prepare(Watch *watch, Pool *pool)
{
    char *argv[] = {(char *)files_program(), SWAP_COMMAND, (char *)watch->spec.folder, NULL};
    watch->preparing =
        platform_is_other_gpu(&watch->spec.platform) && watch->spec.code && watch->spec.ptx_store;
    if (watch->preparing)
        pool_submit(pool, &(ChildSpec){.argv = argv}, prepared, watch);
}

gboolean watch_is_prepared(const Watch *watch)
{
    return !watch->preparing;
}

GStrv watch_environment(const Watch *watch, GStrv env)
{
    /* archproof itself may be running in a test. */
    env = g_environ_unsetenv(env, PYTEST_VARIABLE);
    if (watch->spec.platform.as)
        env = env_join(env, "LD_AUDIT", path_in(watch, SHIM_AUDITOR), ":", NULL);
    return env_add_libraries(platform_environment(&watch->spec.platform, env), watch->spec.folder);
}

void watch_read(Watch *watch)
{
    trace_read(watch->trace, path_in(watch, SHIM_TRACE));
    const Platform *platform = &watch->spec.platform;
    if (platform_is_other_gpu(platform))
        stubs_note(watch->trace, pretended_arch(platform->as), platform->gpu->arch);
    if (watch->trace->lost)
        files_write(path_in(watch, SHIM_TRACE), "", 0, 0666, NULL);
}

const Trace *watch_trace(const Watch *watch)
{
    return watch->trace;
}

Judged watch_judged(const Watch *watch, JudgedKind kind)
{
    return (Judged){.kind = kind,
                    .platform = &watch->spec.platform,
                    .records = watch->trace->records,
                    .lost = watch->trace->lost};
}

typedef struct {
    const Watch *watch;
    GHashTable *stored, *others; /* sets of names */
} KernelCensus;

static void list_kernels(const Fatbin *fatbin, gboolean relocatable G_GNUC_UNUSED, gpointer data)
{
    const KernelCensus *inventory = data;
    const WatchSpec *spec = &inventory->watch->spec;
    Image image;
    if (!fatbin_choose(fatbin, pretended_arch(spec->platform.as) ?: spec->platform.gpu->arch, &image) &&
        !fatbin_find(fatbin, IMAGE_CUBIN, TARGET_HOST, &image) &&
        !fatbin_find(fatbin, IMAGE_PTX, TARGET_HOST, &image))
        return;
    gboolean stored = fatbin_is_stored(fatbin, spec->platform.gpu->arch, spec->ptx_store);
    if (stored || g_hash_table_size(inventory->stored) == 0)
        image_add_kernels(&image, stored ? inventory->stored : inventory->others);
}

static void add_kernels(const Watch *watch, TextList launched, Cell *cell)
{
    g_autoptr(GHashTable) stored = kernel_table_new();
    g_autoptr(GHashTable) others = kernel_table_new();
    if (watch->spec.code)
        fatbins_visit(watch->spec.code, TRUE, list_kernels, &(KernelCensus){watch, stored, others});
    /* What the build made is the project's. The rest may be a static library's. */
    KernelTable *kernels = g_hash_table_size(stored) ? stored : others;
    for (TextList name = launched; name && *name; name++)
        g_hash_table_remove(kernels, *name);
    g_autoptr(GPtrArray) rest = words_new();
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(kernels, NULL);
    words_add_all(rest, names);
    words_sort(rest);
    cell->launched = launched;
    cell->not_launched = text_list_of(words_strv(rest));
}

void watch_describe(const Watch *watch, const Judged *judged, Cell *cell)
{
    const Platform *platform = &watch->spec.platform;
    /* What was seen of half a pretence is of no GPU, and a library's kernel has said all in its reason. */
    if (judge_doubted(cell) || judged->kind == JUDGED_LIBRARY_KERNEL)
        return;
    judge_warn_of_native_code(judged, cell);
    if (platform_is_other_gpu(platform) && !watch->limits.threads_per_sm &&
        pretended_arch(platform->as) != FACTS_FUTURE_ARCH)
        cell_warn(cell, "that GPU's limits are unknown, so it had the real one's");
    if (judged->kind == JUDGED_PROGRAM || judged->kind == JUDGED_TEST) {
        add_kernels(watch, judge_launched(judged->records), cell);
        cell->largest_blocks = judge_largest_blocks(judged->records, cell->launched);
    }
}

void watch_judge(const Watch *watch, const Judged *judged, Cell *cell)
{
    judge_cell(judged, cell);
    watch_describe(watch, judged, cell);
}
