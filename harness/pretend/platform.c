#include "pretend/platform.h"

#include "base/env.h"
#include "base/text.h"
#include "matrix/pretended.h"

/* The last is no load setting, but it would stall every launch behind the stream's holder. */
static const char *const cleared[] = {
    "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT",      "CUDA_DISABLE_PTX_JIT",     "CUDA_DISABLE_JIT",
    "CUDA_CACHE_MAXSIZE", "CUDA_MODULE_LOADING", "CUDA_MODULE_DATA_LOADING", "CUDA_LAUNCH_BLOCKING",
};

gboolean platform_is_other_gpu(const Platform *platform)
{
    return platform->as && pretended_arch(platform->as) != platform->gpu->arch;
}

const char *platform_as_name(const Platform *platform)
{
    return platform->product ? platform->product->name : platform->as;
}

void platform_set_key(const Platform *platform, Cell *cell)
{
    cell->key[AXIS_GPU] = platform->gpu->name;
    cell->key[AXIS_AS] = platform->as;
    cell->key[AXIS_PRODUCT] = platform->product ? text_intern(platform->product->name) : NULL;
    cell->key[AXIS_DRIVER] = platform->driver->name;
    cell->gpu_arch = platform->gpu->arch;
}

GStrv platform_environment(const Platform *platform, GStrv env)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cleared); i++)
        env = g_environ_unsetenv(env, cleared[i]);
    env = g_environ_setenv(env, "CUDA_VISIBLE_DEVICES", platform->gpu->uuids ?: platform->gpu->uuid, TRUE);
    return env_add_libraries(env, platform->driver->folder);
}
