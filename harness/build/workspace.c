#include "build/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"

/* --cache may name a folder that has a work/ of the user's own, so only this ending is ever swept. */
#define ENDING ".archproof-work"

/* -1 if the lock is held or cannot be made. It is a file, since network file systems do not lock folders. */
static int take_lock(const char *folder, int wait)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0 && flock(fd, LOCK_EX | wait) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The caller holds the parent's lock, so no folder here is between being made and being locked. */
static void sweep(const char *parent)
{
    g_autoptr(GPtrArray) names = files_list(parent);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *folder = g_build_filename(parent, names->pdata[i], NULL);
        int lock = g_str_has_suffix(names->pdata[i], ENDING) ? take_lock(folder, LOCK_NB) : -1;
        if (lock >= 0) {
            close(lock);
            files_remove(folder);
        }
    }
}

void workspace_sweep(const char *cache_folder)
{
    g_autofree char *parent = g_build_filename(cache_folder, "work", NULL);
    int lock = take_lock(parent, 0);
    if (lock >= 0) {
        sweep(parent);
        close(lock);
    }
}

Workspace *workspace_new(const char *cache_folder, GError **error)
{
    workspace_sweep(cache_folder);
    g_autofree char *cache = files_resolve(cache_folder);
    g_autofree char *parent = g_build_filename(cache, "work", NULL);
    g_autofree char *folder = g_build_filename(parent, "XXXXXX" ENDING, NULL);
    int parent_lock = g_mkdir_with_parents(parent, 0777) == 0 ? take_lock(parent, 0) : -1;
    int lock = parent_lock >= 0 && g_mkdtemp(folder) ? take_lock(folder, 0) : -1;
    if (lock < 0)
        error_set(error, STATUS_ENVIRONMENT,
                  "cannot work in the cache folder %s: %s; choose another with --cache", cache,
                  g_strerror(errno));
    if (parent_lock >= 0)
        close(parent_lock);
    if (lock < 0)
        return NULL;
    Workspace *workspace = g_new(Workspace, 1);
    *workspace = (Workspace){g_steal_pointer(&folder), lock};
    return workspace;
}

void workspace_free(Workspace *workspace)
{
    close(workspace->lock);
    files_remove(workspace->folder);
    g_free(workspace->folder);
    g_free(workspace);
}
