#include "project/checkpoint.h"

#include "base/error.h"
#include "base/files.h"
#include "base/pool.h"

#define CHECKPOINT "checkpoint"

static const char *const parts[] = {BUILD_TREE_COPY, BUILD_TREE_OUTSIDE};

static gboolean copy_whole(const char *from, const char *to, GError **error)
{
    char *argv[] = {"cp", "-aT", "--reflink=auto", (char *)from, (char *)to, NULL};
    return child_do(&(ChildSpec){.argv = argv}, "copy the built project", error);
}

gboolean checkpoint_take(const BuildTree *tree, GError **error)
{
    g_autofree char *folder = build_tree_part(tree, CHECKPOINT);
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!files_make_folder(folder, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *from = build_tree_part(tree, parts[i]),
                        *to = g_build_filename(folder, parts[i], NULL);
        if (g_file_test(from, G_FILE_TEST_EXISTS) && !copy_whole(from, to, error))
            return FALSE;
    }
    return TRUE;
}

/* A file that has changed since it was saved has the later ctime. One with the same may have too. */
static gboolean restore(const char *path, const char *saved, GError **error)
{
    struct stat now, then;
    gboolean is_there = lstat(path, &now) == 0, was_there = lstat(saved, &then) == 0;
    if (!is_there || !was_there || now.st_mode != then.st_mode ||
        (!S_ISDIR(now.st_mode) && files_time(now.st_ctim) >= files_time(then.st_ctim))) {
        files_remove(path);
        return !was_there || copy_whole(saved, path, error);
    }
    g_autoptr(GPtrArray) names = S_ISDIR(now.st_mode) ? files_list(path) : words_new();
    if (S_ISDIR(now.st_mode))
        g_ptr_array_extend_and_steal(names, files_list(saved));
    words_sort(names);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL),
                        *inner_saved = g_build_filename(saved, names->pdata[i], NULL);
        if ((!i || strcmp(names->pdata[i], names->pdata[i - 1]) != 0) && !restore(inner, inner_saved, error))
            return FALSE;
    }
    return TRUE;
}

gboolean checkpoint_restore(const BuildTree *tree, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = build_tree_part(tree, parts[i]),
                        *saved = g_build_filename(tree->folder->path, CHECKPOINT, parts[i], NULL);
        if (!restore(path, saved, error))
            return FALSE;
    }
    return TRUE;
}

void checkpoint_drop(const BuildTree *tree)
{
    g_autofree char *folder = build_tree_part(tree, CHECKPOINT);
    files_remove(folder);
}
