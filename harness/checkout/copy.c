#include "checkout/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "checkout/git.h"

/* The project may hold objects and programs of its own builds, and also libraries that it cannot build. Both
 * are copied with this time, so whatever the build has a rule for is made again. */
enum { LONG_AGO = 1 };

static char *place_of(const char *path, const char *top, const CopyPlaces *places)
{
    return files_is_inside(path, top) ? g_strconcat(places->top, path + strlen(top), NULL)
                                      : g_strconcat(places->outside, path, NULL);
}

/* Whether the text leads down from the link's folder, or up only within the project. */
static gboolean stays_inside(const char *text, const char *link, const char *top)
{
    g_autofree char *folder = g_path_get_dirname(link),
                    *moved = g_strconcat("/top", folder + strlen(top), NULL);
    g_autofree char *named = g_canonicalize_filename(text, moved), *target = snapshot_link_target(link);
    return !g_path_is_absolute(text) && files_is_inside(named, "/top") && files_is_inside(target, top);
}

static char *link_in_copy(const char *link, const char *top, const CopyPlaces *places)
{
    g_autofree char *text = g_file_read_link(link, NULL), *target = snapshot_link_target(link);
    if (text && files_is_inside(link, top) && stays_inside(text, link, top))
        return g_steal_pointer(&text);
    return files_is_inside(target, top) || snapshot_is_users(target) ? place_of(target, top, places)
                                                                     : g_steal_pointer(&target);
}

static gboolean is_compiled(int fd, const char *path)
{
    static const char *const openings[] = {"\177ELF",    "!<ar", "!<th", "\x50\xed\x55\xba",
                                           "BC\xc0\xde", "gpch", "CPCH", NULL};
    char opening[5] = "";
    return (pread(fd, opening, 4, 0) == 4 && g_strv_contains(openings, opening)) ||
           g_str_has_suffix(path, ".ptx");
}

/* Keeping the order of the files' times tells autotools that its scripts are up to date. */
static struct timespec time_for(const ProjectFile *file, int fd)
{
    if (is_compiled(fd, file->path))
        return (struct timespec){LONG_AGO, 0};
    return file->info.st_mtime < time(NULL) + 1 && file->info.st_mtime > LONG_AGO
               ? file->info.st_mtim
               : (struct timespec){.tv_nsec = UTIME_NOW};
}

gboolean copy_is_untouched(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && info.st_mtime == LONG_AGO;
}

/* A file that has gone since the snapshot is left out. */
static gboolean copy_bytes(const ProjectFile *file, const char *to)
{
    int in = open(file->path, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return errno == ENOENT;
    int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (file->info.st_mode & 0777) | S_IWUSR);
    ssize_t count = out < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(out, in, NULL, 1 << 30);
    struct timespec time = time_for(file, in);
    gboolean copied = count == 0 && futimens(out, (struct timespec[]){time, time}) == 0;
    close(in);
    return out >= 0 && close(out) == 0 && copied;
}

static gboolean copy_file(const ProjectFile *file, const char *to, const char *top, const CopyPlaces *places)
{
    g_autofree char *folder = g_path_get_dirname(to);
    if (S_ISDIR(file->info.st_mode))
        return files_make_folder(to, NULL);
    if (!files_is_inside(file->path, top) && !files_make_folder(folder, NULL))
        return FALSE;
    g_autofree char *target = S_ISLNK(file->info.st_mode) ? link_in_copy(file->path, top, places) : NULL;
    return target ? symlink(target, to) == 0 : copy_bytes(file, to);
}

gboolean copy_make(const Snapshot *snapshot, const CopyPlaces *places, GError **error)
{
    for (guint i = 0; i < snapshot->files->len; i++) {
        const ProjectFile *file = snapshot->files->pdata[i];
        g_autofree char *to = place_of(file->path, snapshot->top, places);
        if (!copy_file(file, to, snapshot->top, places) && errno != EEXIST)
            return error_set(error, STATUS_ENVIRONMENT, "cannot copy %s to %s: %s", file->path, to,
                             g_strerror(errno));
    }
    for (guint i = 0; i < snapshot->files->len; i++) {
        const ProjectFile *file = snapshot->files->pdata[i];
        g_autofree char *to = file->is_repository ? place_of(file->path, snapshot->top, places) : NULL;
        if (to && !git_lend(file->path, to, error))
            return FALSE;
    }
    /* A link may lead to a folder that the project is in. */
    g_autofree char *again = g_strconcat(places->outside, snapshot->top, NULL);
    G_GNUC_UNUSED int linked = symlink(places->top, again);
    return TRUE;
}

static gboolean fetch_under(const char *path, const char *top, const CopyPlaces *places, guint64 limit,
                            GError **error)
{
    g_autofree char *text = g_file_read_link(path, NULL);
    if (text && files_is_inside(text, places->outside) && !g_file_test(text, G_FILE_TEST_EXISTS)) {
        const char *original = text + strlen(places->outside);
        g_autoptr(Snapshot) snapshot = snapshot_of_path(original, top, limit, error);
        return snapshot && copy_make(snapshot, places, error);
    }
    g_autoptr(GPtrArray) names = text ? words_new() : files_list(path);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        if (!fetch_under(inner, top, places, limit, error))
            return FALSE;
    }
    return TRUE;
}

gboolean copy_fetch_outside(const char *top, const CopyPlaces *places, guint64 limit, GError **error)
{
    return fetch_under(places->top, top, places, limit, error);
}
