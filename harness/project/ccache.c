#include "project/ccache.h"

#include <string.h>

#include "base/files.h"
#include "cache/cache.h"
#include "wrapper/preload/variables.h"

/* Its direct mode misses a new header that hides an old one. Comments can decide a warning, and so an error.
 */
#define SETTINGS "direct_mode = false\nkeep_comments_cpp = true\nmax_size = %" G_GUINT64_FORMAT "k\n"

enum { CACHE_SHARE = 4 }; /* it gets one part in so many */

LockedFolder *ccache_open(const char *cache_folder, guint64 cache_limit)
{
    g_autofree char *program = g_find_program_in_path("ccache"), *cache = files_resolve(cache_folder);
    g_autofree char *path = g_build_filename(cache, CACHE_CCACHE, NULL),
                    *settings = g_build_filename(path, "ccache.conf", NULL);
    g_autofree char *text = g_strdup_printf(SETTINGS, MAX(cache_limit / CACHE_SHARE / 1000, 1));
    g_autoptr(LockedFolder) folder = program ? locked_folder_take(path, LOCK_SHARED, TRUE, NULL) : NULL;
    return folder && files_write_text(settings, text, NULL) ? g_steal_pointer(&folder) : NULL;
}

/* The project's own use of ccache is turned off, since it would answer for nvcc unseen. */
GStrv ccache_environment(const LockedFolder *folder, GStrv env)
{
    g_autofree char *program = folder ? g_find_program_in_path("ccache") : NULL;
    env = g_environ_setenv(env, "CCACHE_DISABLE", "1", TRUE);
    if (!program)
        return env;
    env = g_environ_setenv(env, PRELOAD_CCACHE, program, TRUE);
    return g_environ_setenv(env, PRELOAD_CCACHE_FOLDER, folder->path, TRUE);
}
