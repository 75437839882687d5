#include "project/guard.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/env.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#define START "start" /* a file among the notes, whose time is the command's start */

/* Variables that name a place for tools to keep their own files. CI often has these in the checkout. */
#define TOOLS_PLACES "@(*CACHE*|TMP|TMPDIR|TEMP|HOME|*_HOME|VIRTUAL_ENV|CONDA_PREFIX|PYTHONUSERBASE)=/*"

/* And where tools keep them in the home folder, which CI may make the checkout itself. */
static const char *const home_places[] = {".cache", ".config", ".local", ".nv",
                                          ".cargo", ".cmake",  ".cupy",  ".triton"};

/* Another commit's commands know the same absolute paths, so it is the user's checkout there too. */
static const char *users_path(const BuildTree *tree, const char *path)
{
    return tree->mirror && files_is_inside(path, tree->mirror) ? path + strlen(tree->mirror) : path;
}

static const char *checkout_of(const BuildTree *tree)
{
    return users_path(tree, tree->original);
}

static void add_unguarded(GPtrArray *folders, const BuildTree *tree, const char *path)
{
    g_autofree char *real = files_resolve(path);
    if (files_is_inside(real, checkout_of(tree)) && strcmp(real, checkout_of(tree)) != 0)
        words_add_once(folders, real);
}

/* A command may install into a virtual environment that is not active. */
static void add_environments(GPtrArray *folders, const BuildTree *tree, const char *folder)
{
    g_autoptr(GPtrArray) names = files_list(folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (files_exist_in(path, "pyvenv.cfg"))
            add_unguarded(folders, tree, path);
    }
}

static GPtrArray *list_unguarded(const BuildTree *tree)
{
    GPtrArray *folders = words_new();
    for (TextList path = tree->own_paths; path && *path; path++)
        add_unguarded(folders, tree, *path);
    for (char **variable = environ; *variable; variable++)
        if (fnmatch(TOOLS_PLACES, *variable, FNM_EXTMATCH) == 0)
            add_unguarded(folders, tree, strchr(*variable, '=') + 1);
    for (gsize i = 0; i < G_N_ELEMENTS(home_places); i++) {
        g_autofree char *path = g_build_filename(g_get_home_dir(), home_places[i], NULL);
        add_unguarded(folders, tree, path);
    }
    add_environments(folders, tree, checkout_of(tree));
    add_environments(folders, tree, users_path(tree, tree->project));
    return folders;
}

GStrv guard_start(const BuildTree *tree, GStrv env)
{
    g_autofree char *notes = build_tree_part(tree, BUILD_TREE_NOTES),
                    *start = g_build_filename(notes, START, NULL);
    g_autofree char *preload = build_tree_part(tree, BUILD_TREE_PRELOAD);
    files_remove(notes);
    if (files_make_folder(notes, NULL))
        files_write(start, NULL, 0, 0666, NULL);
    g_autoptr(GPtrArray) folders = list_unguarded(tree);
    words_add(folders, "", NULL);
    g_autofree char *unguarded = words_join("\n", folders);
    env = g_environ_setenv(env, PRELOAD_NOTES, notes, TRUE);
    env = g_environ_setenv(env, PRELOAD_GUARDED, tree->from_bundle ? "" : checkout_of(tree), TRUE);
    env = tree->mirror ? g_environ_setenv(env, PRELOAD_OTHER_COMMIT, "1", TRUE) : env;
    env = g_environ_setenv(env, PRELOAD_UNGUARDED, unguarded, TRUE);
    return env_preload(env, preload);
}

GPtrArray *guard_notes(const BuildTree *tree, NoteKind kind)
{
    GPtrArray *paths = words_new();
    g_autofree char *notes = build_tree_part(tree, BUILD_TREE_NOTES);
    g_autoptr(GPtrArray) names = files_list(notes);
    for (char **name = words_strv(names); *name; name++) {
        g_autofree char *link = g_build_filename(notes, *name, NULL),
                        *path = **name == (char)kind ? g_file_read_link(link, NULL) : NULL;
        words_add(paths, path, NULL);
    }
    words_sort(paths);
    return paths;
}

/* The command has ended, so such a file is another program's, as with `archproof run . | tee log`. */
static gboolean is_being_written(const struct stat *file)
{
    glob_t descriptors = {0};
    gboolean found = FALSE;
    struct stat link, info;
    (void)glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &descriptors);
    for (gsize i = 0; !found && i < descriptors.gl_pathc; i++)
        found = lstat(descriptors.gl_pathv[i], &link) == 0 && (link.st_mode & S_IWUSR) &&
                stat(descriptors.gl_pathv[i], &info) == 0 && info.st_ino == file->st_ino &&
                info.st_dev == file->st_dev;
    globfree(&descriptors);
    return found;
}

/* For the programs that the library cannot reach: static ones, and those with a cleared environment. */
static char *find_change(const BuildTree *tree, const char *path, GPtrArray *unguarded, gint64 since)
{
    struct stat info;
    if (lstat(path, &info) != 0 || g_str_has_suffix(path, "/.git") || words_have(unguarded, path) ||
        snapshot_is_own_output(&info, tree->results))
        return NULL;
    g_autoptr(GPtrArray) names = S_ISDIR(info.st_mode) ? files_list(path) : words_new();
    char *found = NULL;
    for (guint i = 0; !found && i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        found = find_change(tree, inner, unguarded, since);
    }
    return found ?: files_time(info.st_ctim) > since && !is_being_written(&info) ? g_strdup(path) : NULL;
}

static gboolean check_changes(const BuildTree *tree, const char *command, GError **error)
{
    g_autoptr(GPtrArray) refused = guard_notes(tree, NOTE_WRITE), named = guard_notes(tree, NOTE_NAMED),
                         unguarded = list_unguarded(tree);
    g_autofree char *start = g_build_filename(tree->folder->path, BUILD_TREE_NOTES, START, NULL);
    struct stat info;
    if (stat(start, &info) != 0)
        return error_set(error, STATUS_ENVIRONMENT, "%s is gone, so what the %s command did is not known",
                         start, command);
    g_autofree char *changed = named->len && !refused->len
                                   ? find_change(tree, checkout_of(tree), unguarded, files_time(info.st_ctim))
                                   : NULL;
    return (!refused->len && !changed) ||
           error_set(
               error, STATUS_ENVIRONMENT,
               "no verdict: the %s command %s %s, which is in the project and not in its copy. It has the "
               "project's absolute path, perhaps from a file that `configure` wrote; use relative paths, or "
               "configure in --build",
               command, changed ? "ran while something changed" : "tried to change",
               changed ?: (char *)refused->pdata[0]);
}

/* The copy's file for one of the checkout's. Python reads __pycache__/NAME.TAG.pyc for NAME.py. */
static char *counterpart(const BuildTree *tree, const char *path)
{
    g_autoptr(GRegex) cached = g_regex_new("/__pycache__(/[^./]+)[^/]*\\.pyc$", G_REGEX_RAW, 0, NULL);
    g_autofree char *name =
        g_regex_replace(cached, path + strlen(checkout_of(tree)), -1, 0, "\\1.py", 0, NULL);
    return g_strconcat(tree->top, name, NULL);
}

/* With the working tree's edits on both sides, a comparison would pass any of them. */
static gboolean check_reads(const BuildTree *tree, const char *command, GError **error)
{
    g_autoptr(GPtrArray) read = guard_notes(tree, NOTE_READ);
    for (char **path = words_strv(read); tree->mirror && *path; path++) {
        g_autofree char *named = g_strconcat(tree->mirror, *path, NULL), *own = files_resolve(named);
        if (!strstr(*path, "/.git/") && strcmp(own, *path) != 0 && g_file_test(own, G_FILE_TEST_IS_REGULAR) &&
            strcmp(digest_of_file(own).hex, digest_of_file(*path).hex) != 0)
            return error_set(error, STATUS_ENVIRONMENT,
                             "no verdict: the %s command read %s from the working tree, and that commit has "
                             "another. It has the project's absolute path, perhaps from a variable; use a "
                             "relative one",
                             command, *path);
    }
    return TRUE;
}

gboolean guard_check(const BuildTree *tree, gboolean testing, GError **error)
{
    const char *command = testing ? "test" : "build";
    if (!check_changes(tree, command, error) || !check_reads(tree, command, error))
        return FALSE;
    g_autoptr(GPtrArray) loaded = guard_notes(tree, NOTE_LOAD);
    for (char **path = words_strv(loaded); *path; path++) {
        g_autofree char *own = counterpart(tree, *path);
        if (g_file_test(own, G_FILE_TEST_IS_REGULAR) &&
            (testing || (!g_str_has_suffix(*path, ".pyc") &&
                         strcmp(digest_of_file(own).hex, digest_of_file(*path).hex) != 0)))
            return error_set(
                error, STATUS_ENVIRONMENT,
                "no verdict: the %s command loaded %s from the project, and not from the copy that "
                "archproof built. Use a relative path; after `pip install -e`, put the copy's "
                "package first, as with PYTHONPATH=src",
                command, *path);
    }
    return TRUE;
}
