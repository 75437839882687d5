#include "run/environment.h"

/* The last is no load setting, but it would stall every launch behind the stream's holder. */
static const char *const cleared[] = {
    "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT",      "CUDA_DISABLE_PTX_JIT",     "CUDA_DISABLE_JIT",
    "CUDA_CACHE_MAXSIZE", "CUDA_MODULE_LOADING", "CUDA_MODULE_DATA_LOADING", "CUDA_LAUNCH_BLOCKING",
};

GStrv environment_for(const RunJob *job, const char *jit_cache)
{
    GStrv env = g_get_environ();
    for (gsize i = 0; i < G_N_ELEMENTS(cleared); i++)
        env = g_environ_unsetenv(env, cleared[i]);
    env = g_environ_setenv(env, "CUDA_VISIBLE_DEVICES", job->gpu->uuid, TRUE);
    env = g_environ_setenv(env, "CUDA_CACHE_DISABLE", jit_cache ? "0" : "1", TRUE);
    if (jit_cache)
        env = g_environ_setenv(env, "CUDA_CACHE_PATH", jit_cache, TRUE);
    if (!job->library_path || !*job->library_path)
        return env;
    /* An empty element would stand for the working folder. */
    const char *inherited = g_environ_getenv(env, "LD_LIBRARY_PATH");
    g_autofree char *path =
        g_strjoin(":", job->library_path, inherited && *inherited ? inherited : NULL, NULL);
    return g_environ_setenv(env, "LD_LIBRARY_PATH", path, TRUE);
}
