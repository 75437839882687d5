#include "checkout/mirror.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "checkout/git.h"
#include "checkout/revision.h"

static gboolean check_out(Mirror *mirror, const char *repository, const char *path, const char *commit,
                          GError **error);

/* What a checkout ignores stays ignored as a link, which a pattern such as `build/` does not match. */
static gboolean note_ignored(Mirror *mirror, const char *original, const char *copy, GError **error)
{
    g_autoptr(GString) list = git_ask(
        original, TRUE,
        GIT_WORDS("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"), error);
    if (!list)
        return FALSE;
    g_autofree char *exclude = g_build_filename(copy, ".git/info/exclude", NULL), *own = NULL;
    g_file_get_contents(exclude, &own, NULL, NULL);
    g_autoptr(GString) patterns = g_string_new(own);
    for (const char *name = list->str; *name; name += strlen(name) + 1) {
        g_autofree char *path = g_canonicalize_filename(name, original);
        words_add(mirror->ignored, path, NULL);
        g_string_append(patterns, "\n");
        for (const char *c = path + strlen(original); *c; c++)
            g_string_append_printf(patterns, "%s%c", strchr("\\*?[ ", *c) ? "\\" : "", *c == '\n' ? '?' : *c);
    }
    return files_write(exclude, patterns->str, patterns->len, 0666, error);
}

static gboolean is_plain_file(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISREG(info.st_mode);
}

/* The filter of LFS or git-crypt works only in the user's repository, whose checkout has what it gave. */
static gboolean take_filtered(Mirror *mirror, const char *original, const char *copy, const char *commit,
                              GError **error)
{
    g_autoptr(GString) list =
        git_ask(copy, TRUE, GIT_WORDS("ls-files", "-z", "--", ".", ":(exclude,attr:!filter)"), NULL);
    if (!list || !list->len)
        return TRUE;
    g_autoptr(GString) changes =
        git_ask(original, TRUE, GIT_WORDS("diff-index", "-z", "--name-only", commit, "--"), error);
    if (!changes)
        return FALSE;
    g_autoptr(GHashTable) changed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) lacking = words_new();
    for (char *name = changes->str; *name; name += strlen(name) + 1)
        g_hash_table_add(changed, name);
    for (const char *name = list->str; *name; name += strlen(name) + 1) {
        g_autofree char *from = g_build_filename(original, name, NULL),
                        *to = g_build_filename(copy, name, NULL);
        if (!is_plain_file(to))
            continue;
        if (g_hash_table_contains(changed, name) || !is_plain_file(from))
            words_add(lacking, from + strlen(mirror->original) + 1, NULL);
        else if (!files_copy(from, to, error))
            return FALSE;
    }
    g_autofree char *names = words_join_some(lacking, 3);
    if (lacking->len)
        words_printf(mirror->notes,
                     "The base may fail for lack of files that git keeps through a filter, such as LFS: %s.",
                     names);
    return TRUE;
}

/* A link that names the checkout by its absolute path would lead to the working tree's files. */
static gboolean turn_link(const Mirror *mirror, const char *link, GError **error)
{
    g_autofree char *text = g_file_read_link(link, NULL),
                    *target = text && g_path_is_absolute(text) ? files_resolve(text) : NULL;
    if (!target || !files_is_inside(target, mirror->original))
        return TRUE;
    g_autofree char *own = g_strconcat(mirror->root, target, NULL);
    return (unlink(link) == 0 && symlink(own, link) == 0) ||
           error_set(error, STATUS_ENVIRONMENT, "cannot make %s: %s", link, g_strerror(errno));
}

/* Git keeps the repository of a submodule that has left the working tree. This is a folder that names it. */
static char *find_kept_submodule(const Mirror *mirror, const char *repository, const char *name)
{
    g_autofree char *part = g_strconcat("modules/", name, NULL);
    g_autoptr(GString) answer = git_ask(repository, TRUE, GIT_WORDS("rev-parse", "--git-path", part), NULL);
    g_autofree char *git = answer ? g_canonicalize_filename(g_strchomp(answer->str), repository) : NULL;
    if (!git || !g_file_test(git, G_FILE_TEST_IS_DIR))
        return NULL;
    g_autofree char *folder = g_strdup_printf("%s/.kept-%s", mirror->root, digest_of(git, strlen(git)).hex),
                    *file = g_build_filename(folder, ".git", NULL),
                    *text = g_strconcat("gitdir: ", git, NULL);
    return files_make_folder(folder, NULL) && files_write_text(file, text, NULL) ? g_steal_pointer(&folder)
                                                                                 : NULL;
}

/* One that the user has not checked out is empty on both sides. */
static gboolean check_out_submodule(Mirror *mirror, const char *repository, const char *parent,
                                    const char *name, const char *commit, GError **error)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    gboolean is_there = git_is_top(path) && !git_lacks_repository(path);
    g_autoptr(GPtrArray) names = files_list(path);
    if (!is_there && !names->len && g_file_test(path, G_FILE_TEST_IS_DIR))
        return TRUE;
    g_autofree char *source = is_there ? g_strdup(path) : find_kept_submodule(mirror, repository, name);
    const char *shown = path + strlen(mirror->original) + 1;
    if (source && revision_exists(source, commit))
        return check_out(mirror, source, path, commit, error);
    if (!is_there) {
        words_printf(mirror->notes, "The base was built without its submodule %s, which this checkout lacks.",
                     shown);
        return TRUE;
    }
    g_autofree char *fetch = revision_fetch_command(path, commit);
    return error_set(error, STATUS_ENVIRONMENT, "the submodule %s lacks its commit %.12s; run: %s", shown,
                     commit, fetch);
}

/* `path` is the place in the user's checkout, and `repository` a folder that has the commit. */
static gboolean check_out(Mirror *mirror, const char *repository, const char *path, const char *commit,
                          GError **error)
{
    g_autofree char *copy = g_strconcat(mirror->root, path, NULL);
    if (!git_check_out(repository, commit, copy, error) ||
        (strcmp(repository, path) == 0 &&
         (!note_ignored(mirror, path, copy, error) || !take_filtered(mirror, path, copy, commit, error))))
        return FALSE;
    g_autoptr(GString) list = git_ask(copy, TRUE, GIT_WORDS("ls-files", "-z", "--stage"), error);
    for (char *line = list ? list->str : NULL, *next; line && *line; line = next) {
        next = line + strlen(line) + 1;
        const char *name = strchr(line, '\t');
        g_autofree char *link =
            name && g_str_has_prefix(line, "120000 ") ? g_build_filename(copy, name + 1, NULL) : NULL;
        if (link && !turn_link(mirror, link, error))
            return FALSE;
        if (!g_str_has_prefix(line, "160000 ") || !name)
            continue;
        const char *id = line + strlen("160000 ");
        g_autofree char *own = g_strndup(id, strcspn(id, " "));
        if (!check_out_submodule(mirror, repository, path, name + 1, own, error))
            return FALSE;
    }
    return list != NULL;
}

Mirror *mirror_new(const char *root, const char *original, const char *commit, GError **error)
{
    Mirror *mirror = g_new(Mirror, 1);
    *mirror = (Mirror){g_strdup(root), g_strdup(original), g_strconcat(root, original, NULL), words_new(),
                       words_new()};
    if (!check_out(mirror, original, original, commit, error))
        g_clear_pointer(&mirror, mirror_free);
    return mirror;
}

void mirror_free(Mirror *mirror)
{
    g_free(mirror->root);
    g_free(mirror->original);
    g_free(mirror->top);
    g_ptr_array_unref(mirror->ignored);
    g_ptr_array_unref(mirror->notes);
    g_free(mirror);
}

static gboolean is_ignored(const Mirror *mirror, const char *path)
{
    for (guint i = 0; i < mirror->ignored->len; i++)
        if (files_is_inside(path, mirror->ignored->pdata[i]))
            return TRUE;
    return FALSE;
}

gboolean mirror_replaces(const Mirror *mirror, const char *path)
{
    return files_is_inside(path, mirror->original) && !files_is_inside(path, mirror->root) &&
           !is_ignored(mirror, path);
}

/* The commit may have a link where the working tree has a folder, and nothing is written through that. */
static gboolean has_own_folder(const Mirror *mirror, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *real = files_resolve(folder);
    return g_file_test(real, G_FILE_TEST_IS_DIR) && files_is_inside(real, mirror->root);
}

gboolean mirror_copy_ignored(const Mirror *mirror, const Snapshot *snapshot, GError **error)
{
    for (guint i = 0; i < snapshot->files->len; i++) {
        const ProjectFile *file = snapshot->files->pdata[i];
        g_autofree char *to = g_strconcat(mirror->root, file->path, NULL);
        gboolean is_folder = S_ISDIR(file->info.st_mode);
        struct stat info;
        if (!is_ignored(mirror, file->path) || lstat(to, &info) == 0 || !has_own_folder(mirror, to))
            continue;
        g_autofree char *target = g_file_read_link(file->path, NULL);
        G_GNUC_UNUSED gboolean linked = target && symlink(target, to) == 0;
        if (!target && !(is_folder ? files_make_folder(to, error) : files_copy(file->path, to, error)))
            return FALSE;
    }
    return TRUE;
}

/* A link that cannot be made is a file that the base lacks, which its build then names. */
static void link_over(const Mirror *mirror, const char *path)
{
    g_autofree char *place = g_strconcat(mirror->root, path, NULL);
    struct stat info;
    if (strcmp(path, mirror->original) == 0)
        return;
    if (lstat(place, &info) != 0) {
        G_GNUC_UNUSED gboolean linked = has_own_folder(mirror, place) && symlink(path, place) == 0;
        return;
    }
    g_autoptr(GPtrArray) names = S_ISDIR(info.st_mode) ? files_list(path) : words_new();
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        link_over(mirror, inner);
    }
}

gboolean mirror_link(const Mirror *mirror, const char *folder, GError **error)
{
    g_autofree char *place = g_strconcat(mirror->root, folder, NULL);
    if (!files_make_folder(place, error))
        return FALSE;
    link_over(mirror, "/");
    for (guint i = 0; i < mirror->ignored->len; i++)
        link_over(mirror, mirror->ignored->pdata[i]);
    return TRUE;
}
