#include "project/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

/* The project may hold objects and programs of its own builds, and also libraries that it cannot build. Both
 * are copied with this time, so whatever the build has a rule for is made again. */
enum { LONG_AGO = 1 };

/* The index is, for each file, its name, stamp and content, each ending in a zero byte. */
typedef struct {
    const char *stamp;   /* changes when the file may have */
    const char *content; /* a digest, or FOLDER */
} Version;

#define FOLDER "folder"

struct Copy {
    const Snapshot *snapshot;
    char *tree, *index;
    GStringChunk *strings;
    GHashTable *before, *now; /* name to Version */
};

static void add_version(Copy *copy, GHashTable *versions, const char *name, const char *stamp,
                        const char *content)
{
    Version version = {g_string_chunk_insert(copy->strings, stamp),
                       g_string_chunk_insert(copy->strings, content)};
    g_hash_table_insert(versions, g_string_chunk_insert(copy->strings, name),
                        g_memdup2(&version, sizeof version));
}

static void read_index(Copy *copy)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    const char *fields[3];
    g_file_get_contents(copy->index, &text, &size, NULL);
    for (gsize at = 0, count = 0; at < size; at += strlen(text + at) + 1) {
        fields[count++ % 3] = text + at;
        if (count % 3 == 0)
            add_version(copy, copy->before, fields[0], fields[1], fields[2]);
    }
}

gboolean copy_write_index(const Copy *copy, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, copy->now);
    for (gpointer name, value; g_hash_table_iter_next(&iter, &name, &value);) {
        const Version *version = value;
        g_string_append_printf(text, "%s%c%s%c%s%c", (char *)name, 0, version->stamp, 0, version->content, 0);
    }
    return files_write(copy->index, text->str, text->len, 0666, error);
}

/* A link into the project leads into the copy, and any other to where it led. */
static char *link_in_copy(const Copy *copy, const char *path)
{
    const char *project = copy->snapshot->folder;
    g_autofree char *text = g_file_read_link(path, NULL), *folder = g_path_get_dirname(path);
    g_autofree char *named = g_canonicalize_filename(text ? text : "", folder), *real = files_resolve(named);
    if (text && !g_path_is_absolute(text) && files_is_inside(named, project))
        return g_steal_pointer(&text);
    return files_is_inside(real, project) ? g_build_filename(copy->tree, real + strlen(project), NULL)
                                          : g_steal_pointer(&named);
}

static Digest digest_content(const Copy *copy, const ProjectFile *file)
{
    g_autofree char *path = g_build_filename(copy->snapshot->folder, file->name, NULL);
    g_autofree char *target = S_ISLNK(file->info.st_mode) ? link_in_copy(copy, path) : NULL;
    g_autoptr(Hash) hash = hash_new();
    if (target)
        hash_text(hash, "link", target);
    else
        hash_file(hash, file->info.st_mode & S_IXUSR ? "program" : "file", path);
    return hash_digest(hash);
}

/* A file written within the last tick of the clock may be written again under the same stamp, so it gets
 * none. A link keeps its stamp when the project moves, though it may then lead elsewhere. */
static void read_version(Copy *copy, const ProjectFile *file)
{
    const struct stat *info = &file->info;
    const Version *before = g_hash_table_lookup(copy->before, file->name);
    g_autofree char *stamp =
        g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)info->st_ino, (intmax_t)info->st_size,
                        (intmax_t)info->st_ctime, info->st_ctim.tv_nsec);
    if (S_ISDIR(info->st_mode))
        add_version(copy, copy->now, file->name, "", FOLDER);
    else if (before && !S_ISLNK(info->st_mode) && strcmp(before->stamp, stamp) == 0)
        add_version(copy, copy->now, file->name, stamp, before->content);
    else
        add_version(copy, copy->now, file->name, info->st_ctime + 2 > time(NULL) ? "" : stamp,
                    digest_content(copy, file).hex);
}

Copy *copy_new(const Snapshot *snapshot, const char *tree, const char *index)
{
    Copy *copy = g_new(Copy, 1);
    *copy = (Copy){.snapshot = snapshot,
                   .tree = g_strdup(tree),
                   .index = g_strdup(index),
                   .strings = g_string_chunk_new(1 << 16),
                   .before = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                   .now = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    read_index(copy);
    for (guint i = 0; i < snapshot->files->len; i++)
        read_version(copy, snapshot->files->pdata[i]);
    return copy;
}

void copy_free(Copy *copy)
{
    g_hash_table_unref(copy->before);
    g_hash_table_unref(copy->now);
    g_string_chunk_free(copy->strings);
    g_free(copy->tree);
    g_free(copy->index);
    g_free(copy);
}

static const char *content_in(GHashTable *versions, const char *name)
{
    const Version *version = g_hash_table_lookup(versions, name);
    return version ? version->content : NULL;
}

static gboolean has_changed(const Copy *copy, const char *name)
{
    return g_strcmp0(content_in(copy->before, name), content_in(copy->now, name)) != 0;
}

static gboolean is_compiled(const char *path)
{
    static const char *const openings[] = {"\177ELF", "!<ar", "!<th", "\x50\xed\x55\xba",
                                           "gpch",    "CPCH", NULL};
    char opening[5] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    gboolean known = fd >= 0 && read(fd, opening, 4) == 4 && g_strv_contains(openings, opening);
    if (fd >= 0)
        close(fd);
    return known || g_str_has_suffix(path, ".ptx");
}

static gboolean spoils_builds(const Copy *copy, const char *name, GHashTable *settings)
{
    if (!has_changed(copy, name))
        return FALSE;
    const char *before = content_in(copy->before, name), *now = content_in(copy->now, name);
    if (before && now && (strcmp(before, FOLDER) == 0 || strcmp(now, FOLDER) == 0))
        return TRUE;
    ProjectFileKind kind = project_file_kind(name);
    if (kind != PROJECT_FILE_OTHER)
        return kind == PROJECT_FILE_BUILD_SCRIPT || !now;
    g_autofree char *path = g_build_filename(copy->tree, name, NULL);
    struct stat info;
    if (!before || lstat(path, &info) != 0 || S_ISDIR(info.st_mode))
        return FALSE;
    return S_ISLNK(info.st_mode) ||
           (is_compiled(path) ? info.st_mtime == LONG_AGO : g_hash_table_contains(settings, path));
}

gboolean copy_is_reusable(const Copy *copy, GHashTable *settings)
{
    GHashTable *lists[] = {copy->before, copy->now};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
        GHashTableIter iter;
        g_hash_table_iter_init(&iter, lists[i]);
        for (gpointer name; g_hash_table_iter_next(&iter, &name, NULL);)
            if (spoils_builds(copy, name, settings))
                return FALSE;
    }
    return g_hash_table_size(copy->before) > 0;
}

void copy_clear(Copy *copy)
{
    files_remove(copy->index);
    files_remove(copy->tree);
    g_hash_table_remove_all(copy->before);
}

/* A file that has gone since the snapshot is left out. */
static gboolean copy_bytes(const char *from, const char *to, mode_t mode, struct timespec time)
{
    int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return errno == ENOENT;
    int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode & 0777) | S_IWUSR);
    ssize_t count = out < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(out, in, NULL, 1 << 30);
    gboolean copied = count == 0 && futimens(out, (struct timespec[]){time, time}) == 0;
    close(in);
    return out >= 0 && close(out) == 0 && copied;
}

/* Builds ask git for a version. It reads the project's history in place, and writes only to the copy. */
static gboolean borrow_git_objects(const char *from, const char *to)
{
    g_autofree char *info = g_build_filename(to, "info", NULL),
                    *list = g_build_filename(info, "alternates", NULL);
    return files_make_folder(info, NULL) && files_write(list, from, strlen(from), 0666, NULL);
}

/* A first copy keeps the order of the files' times, which tells autotools that its scripts are up to date. */
static struct timespec time_for(const Copy *copy, const ProjectFile *file, gboolean compiled)
{
    if (compiled)
        return (struct timespec){LONG_AGO, 0};
    gboolean first = g_hash_table_size(copy->before) == 0;
    return first && file->info.st_mtime < time(NULL) + 1 && file->info.st_mtime > LONG_AGO
               ? file->info.st_mtim
               : (struct timespec){.tv_nsec = UTIME_NOW};
}

static gboolean update_file(Copy *copy, const ProjectFile *file)
{
    g_autofree char *from = g_build_filename(copy->snapshot->folder, file->name, NULL);
    g_autofree char *to = g_build_filename(copy->tree, file->name, NULL);
    struct stat info;
    gboolean present = lstat(to, &info) == 0;
    if (file->kind == PROJECT_FILE_GIT_OBJECTS)
        return borrow_git_objects(from, to);
    if (present && !has_changed(copy, file->name))
        return TRUE;
    if (S_ISDIR(file->info.st_mode))
        return files_make_folder(to, NULL);
    gboolean compiled = is_compiled(from);
    if (present && compiled && is_compiled(to))
        return TRUE; /* the build makes its own */
    files_remove(to);
    g_autofree char *target = S_ISLNK(file->info.st_mode) ? link_in_copy(copy, from) : NULL;
    return target ? symlink(target, to) == 0
                  : copy_bytes(from, to, file->info.st_mode, time_for(copy, file, compiled));
}

static void remove_vanished(const Copy *copy)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, copy->before);
    for (gpointer name; g_hash_table_iter_next(&iter, &name, NULL);) {
        g_autofree char *path =
            g_hash_table_contains(copy->now, name) ? NULL : g_build_filename(copy->tree, name, NULL);
        if (path && !is_compiled(path))
            (void)remove(path);
    }
}

gboolean copy_update(Copy *copy, GError **error)
{
    files_remove(copy->index);
    if (!files_make_folder(copy->tree, error))
        return FALSE;
    remove_vanished(copy);
    for (guint i = 0; i < copy->snapshot->files->len; i++) {
        const ProjectFile *file = copy->snapshot->files->pdata[i];
        if (!update_file(copy, file))
            return error_set(error, STATUS_ENVIRONMENT, "cannot copy %s to %s: %s", file->name, copy->tree,
                             g_strerror(errno));
    }
    return TRUE;
}

GHashTable *copy_new_names(const Copy *copy)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < copy->snapshot->files->len; i++) {
        const ProjectFile *file = copy->snapshot->files->pdata[i];
        if (!g_hash_table_contains(copy->before, file->name))
            g_hash_table_add(names, g_path_get_basename(file->name));
    }
    return names;
}
