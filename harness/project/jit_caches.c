#include "project/jit_caches.h"

#include <unistd.h>

#include "base/files.h"
#include "cache/cache.h"

#define WHOLE_MARK "whole"

typedef enum {
    USUAL,
    ONLY_IF_SET,  /* since setting it turns the cache on */
    MISSES_EDITS, /* it goes by files' dates, or does not look at the headers that a kernel includes */
} Manner;

static const struct {
    const char *variable, *name;
    Manner manner;
} caches[] = {
    {"CUDA_CACHE_PATH", "driver", USUAL}, /* NVRTC's too */
    {"TRITON_CACHE_DIR", "triton", USUAL},
    {"TORCHINDUCTOR_CACHE_DIR", "inductor", USUAL},
    {"TORCH_EXTENSIONS_DIR", "torch-extensions", MISSES_EDITS},
    {"PYTORCH_KERNEL_CACHE_PATH", "torch-kernels", USUAL},
    {"CUPY_CACHE_DIR", "cupy", MISSES_EDITS},
    {"NUMBA_CACHE_DIR", "numba", MISSES_EDITS},
    {"JAX_COMPILATION_CACHE_DIR", "jax", ONLY_IF_SET},
    {"WARP_CACHE_PATH", "warp", USUAL},
    {"PYCUDA_CACHE_DIR", "pycuda", USUAL},
    {"FLASHINFER_WORKSPACE_BASE", "flashinfer", MISSES_EDITS},
    {"TILELANG_CACHE_DIR", "tilelang", USUAL},
    {"TVM_FFI_CACHE_DIR", "tvm-ffi", MISSES_EDITS},
    {"CUTE_DSL_CACHE_DIR", "cute", USUAL},
    {"DG_JIT_CACHE_DIR", "deep-gemm", USUAL},
    {"VLLM_CACHE_ROOT", "vllm", USUAL},
};

/* These would put a cache on a server instead. */
static const char *const remote_variables[] = {
    "TRITON_CACHE_MANAGER",
    "TRITON_REMOTE_CACHE_BACKEND",
    "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE",
    "TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE",
    "TORCHINDUCTOR_AUTOTUNE_REMOTE_CACHE",
};

static char *kept_path(const char *cache_folder, const char *project, const Platform *platform)
{
    g_autoptr(Hash) hash = hash_new();
    hash_text(hash, "caches of", project);
    hash_text(hash, "real GPU", platform->gpu->name);
    hash_text(hash, "as", platform_as_name(platform));
    return cache_project_path(cache_folder, hash_digest(hash));
}

LockedFolder *jit_caches_open(const char *cache_folder, const char *project, const Platform *platform,
                              const char *inputs, const char *spare, GError **error)
{
    g_autofree char *path = kept_path(cache_folder, project, platform);
    g_autoptr(LockedFolder) folder =
        locked_folder_take(path, LOCK_TRY, TRUE, NULL) ?: locked_folder_take(spare, LOCK_WAIT, TRUE, error);
    if (!folder)
        return NULL;
    g_autofree char *mark = g_build_filename(folder->path, WHOLE_MARK, NULL), *earlier = NULL;
    gboolean changed = !g_file_get_contents(mark, &earlier, NULL, NULL) || strcmp(earlier, inputs ?: "") != 0;
    if (unlink(mark) != 0 && !locked_folder_empty(folder, error))
        return NULL;
    /* PyTorch does not make its folder for kernels. */
    for (gsize i = 0; i < G_N_ELEMENTS(caches); i++) {
        g_autofree char *inner = g_build_filename(folder->path, caches[i].name, NULL);
        if (changed && caches[i].manner == MISSES_EDITS)
            files_remove(inner);
        if (!files_make_folder(inner, error))
            return NULL;
    }
    return g_steal_pointer(&folder);
}

GStrv jit_caches_environment(const LockedFolder *folder, GStrv env)
{
    for (gsize i = 0; i < G_N_ELEMENTS(caches); i++) {
        g_autofree char *path = g_build_filename(folder->path, caches[i].name, NULL);
        if (caches[i].manner != ONLY_IF_SET || g_environ_getenv(env, caches[i].variable))
            env = g_environ_setenv(env, caches[i].variable, path, TRUE);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(remote_variables); i++)
        env = g_environ_unsetenv(env, remote_variables[i]);
    return env;
}

void jit_caches_keep(const LockedFolder *folder, const char *inputs)
{
    g_autofree char *mark = g_build_filename(folder->path, WHOLE_MARK, NULL);
    files_write_text(mark, inputs ?: "", NULL);
}
