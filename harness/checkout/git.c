#include "checkout/git.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/pool.h"
#include "base/text.h"

/* The settings that decide whether a file counts as changed, how commits and remotes are named, which
 * submodules are in use, and whether objects may be absent. */
static const char kept_settings[] =
    "^(core\\.(repositoryformatversion|autocrlf|eol|filemode|symlinks|ignorecase|abbrev)|"
    "extensions\\.objectformat|remote\\..+\\.(url|promisor)|submodule\\..+\\.(url|active))$";

/* Of all that the index knows of a file, a copy keeps only its size and mtime. */
#define OWN_SETTINGS "[core]\ncheckStat = minimal\ntrustCtime = false\n"

static gboolean holds(const char *folder, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, test);
}

gboolean git_is_top(const char *folder)
{
    return holds(folder, ".git", G_FILE_TEST_IS_REGULAR) || holds(folder, ".git/HEAD", G_FILE_TEST_EXISTS);
}

gboolean git_lacks_repository(const char *top)
{
    g_autofree char *path = g_build_filename(top, ".git", NULL), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_str_has_prefix(text, "gitdir: "))
        return FALSE;
    g_autofree char *named = g_canonicalize_filename(g_strchomp(text) + strlen("gitdir: "), top);
    return !g_file_test(named, G_FILE_TEST_EXISTS);
}

/* To a repository around it, a top that lacks its own is a folder like any other. */
char *git_find_top(const char *folder)
{
    if (git_is_top(folder) && !git_lacks_repository(folder))
        return g_strdup(folder);
    g_autofree char *parent = g_path_get_dirname(folder);
    char *above = strcmp(parent, folder) == 0 ? NULL : git_find_top(parent);
    return above ?: git_is_top(folder) ? g_strdup(folder) : NULL;
}

GStrv git_clear_environment(GStrv env)
{
    static const char *const names[] = {"GIT_DIR",      "GIT_WORK_TREE",  "GIT_INDEX_FILE",
                                        "GIT_PREFIX",   "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
                                        "GIT_NAMESPACE"};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        env = g_environ_unsetenv(env, names[i]);
    return env;
}

gboolean git_is_trusted(const char *top, const char *folder)
{
    g_autofree char *git = g_build_filename(top, ".git", NULL);
    struct stat repository, project;
    return files_is_inside(top, folder) || (lstat(git, &repository) == 0 && stat(folder, &project) == 0 &&
                                            repository.st_uid == project.st_uid);
}

GString *git_ask(const char *top, gboolean trusted, const char *const *arguments, GError **error)
{
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, "git", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null",
              "--no-optional-locks", NULL);
    /* Only with an explicit --git-dir does every version of git accept another user's repository. */
    words_add(argv, trusted ? "--git-dir=.git" : NULL, "--work-tree=.", NULL);
    words_add_all(argv, (char *const *)arguments);
    int answer = memfd_create("git", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", answer), *text = NULL;
    /* A partial clone would fetch what it lacks, and so would LFS. */
    g_auto(GStrv) env =
        g_environ_setenv(git_clear_environment(g_get_environ()), "GIT_ALLOW_PROTOCOL", "none", TRUE);
    env = g_environ_setenv(env, "GIT_LFS_SKIP_SMUDGE", "1", TRUE);
    g_autoptr(ChildResult) result =
        child_run(&(ChildSpec){.argv = words_strv(argv), .env = env, .folder = top, .stdout_path = path});
    gsize size = 0;
    gboolean answered =
        result->end == CHILD_EXITED && result->code <= 1 && g_file_get_contents(path, &text, &size, NULL);
    close(answer);
    if (answered)
        return g_string_new_len(text, (gssize)size);
    error_set(error, STATUS_ENVIRONMENT, "%s", g_strchomp(result->output));
    return NULL;
}

static GString *ask(const char *top, gboolean trusted, const char *const *arguments, GError **error)
{
    GString *answer = git_ask(top, trusted, arguments, error);
    if (!answer)
        g_prefix_error(error,
                       "%s is a git repository, and only git can say which of its files to copy: ", top);
    return answer;
}

static void add_path(GHashTable *paths, const char *top, const char *name, GitStanding standing)
{
    g_autofree char *path = g_build_filename(top, name, NULL);
    for (char *end = path + strlen(path) - g_str_has_suffix(path, "/"); end > path + strlen(top);
         end = strrchr(path, '/')) {
        *end = '\0';
        if (GPOINTER_TO_UINT(g_hash_table_lookup(paths, path)) >= standing)
            return;
        g_hash_table_insert(paths, g_strdup(path), GUINT_TO_POINTER(standing));
    }
}

static gboolean write_part(const char *git, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(git, name, NULL), *folder = g_path_get_dirname(path);
    return files_make_folder(folder, error) && files_write_text(path, text, error);
}

/* Builds install hooks, and depend on the reflog to see a new commit. */
static gboolean make_repository(const char *git, GError **error)
{
    static const char *const folders[] = {"objects", "refs", "hooks", "info"};
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(git, folders[i], NULL);
        if (!files_make_folder(path, error))
            return FALSE;
    }
    return write_part(git, "HEAD", "ref: refs/heads/main\n", error) &&
           write_part(git, "logs/HEAD", "", error);
}

#define LIST_FILES "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"

/* Git reads .gitignore only for a repository, so it gets an empty one. */
static GString *list_without_repository(const char *top, GError **error)
{
    g_autofree char *git = g_dir_make_tmp("archproof-XXXXXX", error);
    if (!git)
        return NULL;
    GString *list = make_repository(git, error)
                        ? ask(top, TRUE, (const char *[]){"--git-dir", git, LIST_FILES, NULL}, error)
                        : NULL;
    files_remove(git);
    return list;
}

GHashTable *git_list(const char *top, gboolean trusted, GError **error)
{
    g_autoptr(GString) list = git_lacks_repository(top)
                                  ? list_without_repository(top, error)
                                  : ask(top, trusted, (const char *[]){LIST_FILES, NULL}, error);
    if (!list)
        return NULL;
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *line = list->str; line + 2 < list->str + list->len; line += strlen(line) + 1)
        add_path(paths, top, line + 2, *line == '?' ? GIT_WOULD_ADD : GIT_TRACKED);
    return paths;
}

static gboolean write_answer(const char *top, const char *git, const char *name, const char *const *arguments,
                             GError **error)
{
    g_autoptr(GString) answer = ask(top, TRUE, arguments, error);
    return answer && write_part(git, name, answer->str, error);
}

/* The branch gets a file of its own, as in a clone, since Makefiles depend on it. */
static gboolean write_head(const char *top, const char *git, GError **error)
{
    g_autoptr(GString) branch = ask(top, TRUE, (const char *[]){"symbolic-ref", "-q", "HEAD", NULL}, error);
    g_autoptr(GString) commit =
        branch ? ask(top, TRUE, (const char *[]){"rev-parse", "-q", "--verify", "HEAD", NULL}, error) : NULL;
    if (!commit)
        return FALSE;
    g_autofree char *head = branch->len ? g_strconcat("ref: ", branch->str, NULL) : g_strdup(commit->str);
    return write_part(git, "HEAD", head, error) &&
           (!branch->len || !commit->len || write_part(git, g_strchomp(branch->str), commit->str, error));
}

/* Without the user and password, and without a query, which may be a token too. */
static char *public_address(const char *address)
{
    g_autoptr(GRegex) secret =
        g_regex_new("^[\\w+]*https?://\\K[^/]*@|^[\\w+]+://[^/:@]*\\K:[^/]*(?=@)|[?#].*",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace_literal(secret, address, -1, 0, "", 0, NULL);
}

static void add_quoted(GString *text, const char *value)
{
    g_string_append_c(text, '"');
    for (; *value; value++)
        g_string_append_printf(text, "%s%c", strchr("\\\"\n", *value) ? "\\" : "",
                               *value == '\n' ? 'n' : *value);
    g_string_append_c(text, '"');
}

/* A remote keeps its address, which submodules' may start from. Nothing can be pushed to it. */
static void add_setting(GString *text, const char *key, const char *value)
{
    const char *first = strchr(key, '.'), *last = strrchr(key, '.');
    g_autofree char *public = public_address(value),
                    *name = first < last ? g_strndup(first + 1, (gsize)(last - first - 1)) : NULL;
    g_string_append_printf(text, "[%.*s", (int)(first - key), key);
    if (name)
        add_quoted(g_string_append_c(text, ' '), name);
    g_string_append_printf(text, "]\n%s = ", last + 1);
    add_quoted(text, public);
    g_string_append(text, g_str_has_prefix(key, "remote.") ? "\npushurl = /dev/null\n" : "\n");
}

static gboolean write_settings(const char *top, const char *git, GError **error)
{
    g_autoptr(GString) lines = ask(
        top, TRUE, (const char *[]){"config", "-z", "--local", "--get-regexp", kept_settings, NULL}, error);
    g_autoptr(GString) text = g_string_new(OWN_SETTINGS);
    for (const char *line = lines ? lines->str : NULL; line && *line; line += strlen(line) + 1) {
        g_auto(GStrv) parts = g_strsplit(line, "\n", 2);
        add_setting(text, parts[0], parts[1] ?: "true");
    }
    return lines && write_part(git, "config", text->str, error);
}

/* The index keeps its time, by which git knows that a file may have changed just after it was added. */
static gboolean copy_parts(const char *from, const char *git, const char *folder, const char *pattern,
                           GError **error)
{
    g_autofree char *listed = g_build_filename(from, folder, NULL);
    g_autoptr(GPtrArray) names = files_list(listed);
    for (char **name = words_strv(names); *name; name++) {
        g_autofree char *part = g_build_filename(listed, *name, NULL),
                        *to = g_build_filename(git, folder, *name, NULL);
        struct stat info;
        if (!g_regex_match_simple(pattern, *name, G_REGEX_RAW, 0) || stat(part, &info) != 0)
            continue;
        if (!files_copy(part, to, error))
            return FALSE;
        utimensat(AT_FDCWD, to, (struct timespec[]){info.st_mtim, info.st_mtim}, 0);
    }
    return TRUE;
}

/* For the files whose times the copy changes: `git diff-index` goes by the index alone. */
static void refresh_index(const char *copy)
{
    g_autoptr(GString) ignored = ask(
        copy, TRUE,
        (const char *[]){"update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh", NULL}, NULL);
}

static char *ask_folder(const char *top, const char *option, GError **error)
{
    g_autoptr(GString) answer = ask(top, TRUE, (const char *[]){"rev-parse", option, NULL}, error);
    return answer ? g_canonicalize_filename(g_strchomp(answer->str), top) : NULL;
}

/* All but HEAD and the index. */
static gboolean lend_history(const char *top, const char *git, GError **error)
{
    g_autofree char *common = ask_folder(top, "--git-common-dir", error);
    g_autofree char *objects = common ? g_strconcat(common, "/objects\n", NULL) : NULL;
    return objects && make_repository(git, error) &&
           write_part(git, "objects/info/alternates", objects, error) && write_settings(top, git, error) &&
           write_answer(top, git, "packed-refs",
                        (const char *[]){"for-each-ref", "--format=%(objectname) %(refname)", NULL}, error) &&
           copy_parts(common, git, "", "^shallow$", error) &&
           copy_parts(common, git, "info", "^(exclude|attributes)$", error);
}

gboolean git_lend(const char *top, const char *copy, GError **error)
{
    if (git_lacks_repository(top))
        return TRUE;
    g_autofree char *git = g_build_filename(copy, ".git", NULL), *own = ask_folder(top, "--git-dir", error);
    /* A split index names a second file beside it. */
    gboolean lent = own && lend_history(top, git, error) && write_head(top, git, error) &&
                    copy_parts(own, git, "", "^(index|sharedindex\\.\\w+)$", error);
    if (lent)
        refresh_index(copy);
    return lent;
}

/* It is as sparse as the user's checkout. */
gboolean git_check_out(const char *top, const char *commit, const char *copy, GError **error)
{
    g_autofree char *git = g_build_filename(copy, ".git", NULL), *own = ask_folder(top, "--git-dir", error);
    g_autoptr(GString) sparse =
        own ? ask(top, TRUE, GIT_WORDS("config", "--bool", "core.sparseCheckout"), error) : NULL;
    if (!sparse || !lend_history(top, git, error) || !write_part(git, "HEAD", commit, error) ||
        !copy_parts(own, git, "info", "^sparse-checkout$", error))
        return FALSE;
    const char *setting = *sparse->str == 't' ? "core.sparseCheckout=true" : "core.sparseCheckout=false";
    g_autoptr(GError) failure = NULL;
    g_autoptr(GString) done = git_ask(
        copy, TRUE, GIT_WORDS("-c", setting, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit),
        &failure);
    g_autoptr(GString) lacking =
        done ? git_ask(copy, TRUE, GIT_WORDS("ls-files", "--deleted"), &failure) : NULL;
    if (lacking && !lacking->len)
        return TRUE;
    g_autoptr(GString) partial =
        git_ask(top, TRUE, GIT_WORDS("config", "--get-regexp", "^remote\\..*\\.promisor$"), NULL);
    g_autofree char *fetch =
        text_command_without_home((char *[]){"git", "-C", (char *)top, "archive", (char *)commit, NULL});
    if (partial && partial->len)
        return error_set(error, STATUS_ENVIRONMENT,
                         "this partial clone lacks files of %.12s; to fetch them, run: %s >/dev/null", commit,
                         fetch);
    return error_set(error, STATUS_ENVIRONMENT, "cannot check out %.12s: %s", commit,
                     failure ? failure->message : g_strchomp(lacking->str));
}
