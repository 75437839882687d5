#include "base/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

gboolean files_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           error_set(error, STATUS_ENVIRONMENT, "cannot make the folder %s: %s", path, g_strerror(errno));
}

/* A build may leave folders that their owner cannot write to. */
void files_remove(const char *path)
{
    struct stat info;
    if (unlink(path) == 0 || lstat(path, &info) != 0 || !S_ISDIR(info.st_mode))
        return;
    if ((info.st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, info.st_mode | S_IRWXU);
    g_autoptr(GPtrArray) names = files_list(path);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        files_remove(inner);
    }
    rmdir(path);
}

gboolean files_write(const char *path, const void *data, gsize size, int mode, GError **error)
{
    return g_file_set_contents_full(path, data ? data : "", (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, mode,
                                    error);
}

gboolean files_write_text(const char *path, const char *text, GError **error)
{
    return files_write(path, text, strlen(text), 0666, error);
}

gboolean files_link(const char *path, const char *target, GError **error)
{
    return symlink(target, path) == 0 ||
           error_set(error, STATUS_ENVIRONMENT, "cannot make %s: %s", path, g_strerror(errno));
}

gboolean files_copy(const char *from, const char *to, GError **error)
{
    struct stat info;
    g_autoptr(GMappedFile) file = g_mapped_file_new(from, FALSE, error);
    return file && files_write(to, g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                               stat(from, &info) == 0 ? (int)(info.st_mode & 0777) : 0666, error);
}

char *files_resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : g_canonicalize_filename(path, NULL);
}

gboolean files_is_inside(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    while (length > 0 && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

gboolean files_exist_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

GPtrArray *files_list(const char *folder)
{
    GPtrArray *names = words_new();
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        words_add(names, name, NULL);
    words_sort(names);
    return names;
}

void files_walk(const char *path, FileVisit visit, gpointer data)
{
    struct stat info;
    if (lstat(path, &info) != 0 || !visit(path, &info, data) || !S_ISDIR(info.st_mode))
        return;
    g_autoptr(GPtrArray) names = files_list(path);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        files_walk(inner, visit, data);
    }
}

static guint64 measured;

static int measure_file(const char *path G_GNUC_UNUSED, const struct stat *info, int kind,
                        struct FTW *walk G_GNUC_UNUSED)
{
    measured += kind == FTW_NS ? 0 : (guint64)info->st_size;
    return 0;
}

guint64 files_measure(const char *folder)
{
    measured = 0;
    nftw(folder, measure_file, 16, FTW_PHYS);
    return measured;
}

gint64 files_time(struct timespec time)
{
    return (gint64)time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

gboolean files_mode_is_public(mode_t mode)
{
    mode_t wanted = S_IRGRP | S_IROTH | (S_ISDIR(mode) ? S_IXGRP | S_IXOTH : 0);
    return (mode & wanted) == wanted;
}

gboolean files_is_public(const char *path)
{
    struct stat info;
    g_autofree char *folder = g_strdup(path);
    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        if (stat(folder, &info) != 0 || !(info.st_mode & S_IXGRP) || !(info.st_mode & S_IXOTH))
            return FALSE;
    }
    return stat(path, &info) == 0 && files_mode_is_public(info.st_mode);
}

const char *files_program(void)
{
    static char *program;
    if (!program)
        program = files_resolve("/proc/self/exe");
    return program;
}

/* Installed, the program is in bin/ beside share/archproof/. In a checkout it is somewhere under build/. */
char *files_resource(const char *name)
{
    g_autofree char *folder = g_path_get_dirname(files_program());
    g_autofree char *installed = g_canonicalize_filename("../share/archproof", folder);
    while (!g_file_test(installed, G_FILE_TEST_IS_DIR) && strcmp(folder, "/") != 0) {
        char *parent = g_path_get_dirname(folder);
        g_free(folder);
        folder = parent;
        g_autofree char *header = g_build_filename(folder, "kernels/include/archproof.cuh", NULL);
        if (g_file_test(header, G_FILE_TEST_EXISTS))
            return g_build_filename(folder, name, NULL);
    }
    return g_build_filename(installed, name, NULL);
}

void files_close_from(int first)
{
    g_autoptr(GPtrArray) names = files_list("/proc/self/fd");
    for (guint i = 0; i < names->len; i++) {
        int fd = (int)g_ascii_strtoll(names->pdata[i], NULL, 10);
        if (fd >= first)
            close(fd);
    }
}
