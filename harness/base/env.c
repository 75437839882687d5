#include "base/env.h"

#include "base/text.h"

GStrv env_join(GStrv env, const char *name, const char *before, const char *separator, const char *after)
{
    g_autoptr(GPtrArray) parts = words_new();
    const char *all[] = {before, g_environ_getenv(env, name), after};
    for (gsize i = 0; i < G_N_ELEMENTS(all); i++)
        words_add(parts, all[i] && *all[i] ? all[i] : NULL, NULL);
    g_autofree char *value = words_join(separator, parts);
    return *value ? g_environ_setenv(env, name, value, TRUE) : env;
}

GStrv env_add_libraries(GStrv env, const char *folders)
{
    return env_join(env, "LD_LIBRARY_PATH", folders, ":", NULL);
}

/* ASan would refuse to start after it. */
GStrv env_preload(GStrv env, const char *library)
{
    env = env_join(env, "LD_PRELOAD", NULL, ":", library);
    return env_join(env, "ASAN_OPTIONS", NULL, ":", "verify_asan_link_order=0");
}

GStrv env_folders(const char *name)
{
    return g_strsplit(g_getenv(name) ?: "", ":", -1);
}
