#include "checkout/snapshot.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "build/bundle.h"
#include "checkout/git.h"

#define CODE_AND_SCRIPTS                                                                                     \
    "@(*.@(cu|cuh|c|cc|cpp|cxx|C|h|hh|hpp|hxx|inc|inl|ipp|tpp|tcc|def|mk|mak|cmake|py|sh|in)|*[Mm]akefile*|" \
    "CMakeLists.txt|CMake*Presets.json|meson.build|meson_options.txt|meson.options|setup.cfg|pyproject."     \
    "toml|configure|configure.ac|SConstruct|SConscript)"
#define SYSTEM_PATHS "/@(usr|bin|sbin|lib|lib32|lib64|etc|dev|proc|sys|nix)?(/*)"
#define USERS_PATHS "/@(dev/shm|usr/src|usr/local/src)/*" /* among those */

enum { LINK_LIMIT = 40 };

/* A folder that holds one of these was made by a tool, and names the project by its own path. */
static const char *const made_by_tools[] = {"CMakeCache.txt", "meson-private", "pyvenv.cfg", "conda-meta",
                                            "CACHEDIR.TAG"};
static const char *const left_by_tools[] = {"CMakeCache.txt", "CMakeFiles", "__pycache__", ".archproof",
                                            NULL};

typedef struct {
    const SnapshotSpec *spec;
    Snapshot *snapshot;
    GHashTable *forced;  /* a path to TRUE if all of it is wanted, or to FALSE if it only holds such a one */
    GHashTable *seen;    /* paths */
    GPtrArray *linked;   /* paths outside the top that links lead to */
    gboolean holds_home; /* the top does */
    guint64 bytes;
    GError *error;
} SnapshotWalk;

/* A subproject that was once configured in place is still a source folder. */
static gboolean is_made_by_tool(const char *path, mode_t mode)
{
    if (g_strv_contains(left_by_tools, strrchr(path, '/') + 1))
        return TRUE;
    for (gsize i = 0; S_ISDIR(mode) && i < G_N_ELEMENTS(made_by_tools); i++)
        if (files_exist_in(path, made_by_tools[i]))
            return !files_exist_in(path, "CMakeLists.txt");
    return S_ISDIR(mode) && bundle_is_at(path);
}

gboolean snapshot_is_code(const char *top, const char *name)
{
    g_autofree char *path = g_build_filename(top, name, NULL);
    gboolean is_code = fnmatch(CODE_AND_SCRIPTS, strrchr(path, '/') + 1, FNM_EXTMATCH) == 0;
    for (char *slash; is_code && (slash = strrchr(path, '/')) > path + strlen(top);) {
        *slash = '\0';
        is_code = !is_made_by_tool(path, S_IFDIR);
    }
    return is_code;
}

char *snapshot_link_target(const char *link)
{
    char *path = g_strdup(link);
    for (int depth = 0; depth < LINK_LIMIT; depth++) {
        g_autofree char *text = g_file_read_link(path, NULL), *folder = g_path_get_dirname(path);
        if (!text)
            break;
        g_autofree char *named =
            g_path_is_absolute(text) ? g_strdup(text) : g_build_filename(folder, text, NULL);
        g_free(path);
        path = files_resolve(named);
    }
    return path;
}

gboolean snapshot_is_users(const char *path)
{
    struct stat info;
    return (fnmatch(SYSTEM_PATHS, path, FNM_EXTMATCH) != 0 ||
            fnmatch(USERS_PATHS, path, FNM_EXTMATCH) == 0) &&
           (stat(path, &info) != 0 || info.st_uid == geteuid() || access(path, W_OK) == 0);
}

static void project_file_free(gpointer data)
{
    g_free(((ProjectFile *)data)->path);
    g_free(data);
}

static void walk_path(SnapshotWalk *walk, const char *path, GHashTable *git, gboolean whole);

static void walk_folder(SnapshotWalk *walk, const char *folder, GHashTable *git, gboolean whole)
{
    g_autoptr(GPtrArray) names = files_list(folder);
    for (guint i = 0; i < names->len && !walk->error && walk->bytes <= walk->spec->limit; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (strcmp(names->pdata[i], ".git") != 0)
            walk_path(walk, path, git, whole);
    }
}

static gboolean holds_home(const char *top)
{
    g_autofree char *home = files_resolve(g_get_home_dir());
    return files_is_inside(home, top);
}

/* `git` is the list of the repository that the path is in, or NULL. One in the home folder would add the
 * user's keys. */
static gboolean belongs(const SnapshotWalk *walk, const char *path, mode_t mode, GHashTable *git)
{
    GitStanding standing = git ? GPOINTER_TO_UINT(g_hash_table_lookup(git, path)) : GIT_WOULD_ADD;
    gboolean personal = git && walk->holds_home && !files_is_inside(path, walk->spec->folder);
    return standing == GIT_TRACKED || files_is_inside(walk->spec->folder, path) ||
           (standing == GIT_WOULD_ADD && !personal && !is_made_by_tool(path, mode));
}

static void note_link(SnapshotWalk *walk, const char *path)
{
    g_autofree char *target = snapshot_link_target(path);
    if (!files_is_inside(target, walk->snapshot->top) && snapshot_is_users(target))
        words_add(walk->linked, target, NULL);
}

/* With `whole`, it is taken with all that it holds, whatever git says. */
static void walk_path(SnapshotWalk *walk, const char *path, GHashTable *git, gboolean whole)
{
    Snapshot *snapshot = walk->snapshot;
    ProjectFile file = {0};
    gpointer all = NULL;
    gboolean forced = g_hash_table_lookup_extended(walk->forced, path, NULL, &all);
    whole |= all != NULL;
    if (lstat(path, &file.info) != 0 || g_hash_table_contains(walk->seen, path) ||
        text_list_has(walk->spec->skipped, path))
        return;
    mode_t mode = file.info.st_mode;
    gboolean wanted = whole || belongs(walk, path, mode, git);
    if ((!S_ISDIR(mode) && !S_ISREG(mode) && !S_ISLNK(mode)) || (!wanted && !forced))
        return;
    if (!S_ISLNK(mode) && access(path, S_ISDIR(mode) ? R_OK | X_OK : R_OK) != 0) {
        words_add(snapshot->unreadable, path, NULL);
        return;
    }
    file.path = g_strdup(path);
    file.is_repository = S_ISDIR(mode) && wanted && git_is_top(path) && !(git && git_lacks_repository(path));
    g_ptr_array_add(snapshot->files, g_memdup2(&file, sizeof file));
    g_hash_table_add(walk->seen, file.path);
    snapshot->is_public &= files_mode_is_public(mode);
    walk->bytes += (guint64)file.info.st_size;
    if (S_ISLNK(mode))
        note_link(walk, path);
    g_autoptr(GHashTable) own = file.is_repository
                                    ? git_list(path, git_is_trusted(path, walk->spec->folder), &walk->error)
                                : wanted ? NULL
                                         : g_hash_table_new(g_str_hash, g_str_equal);
    if (S_ISDIR(mode))
        walk_folder(walk, path, own ?: git, whole);
}

static void force_path(SnapshotWalk *walk, const char *named)
{
    char *path = g_canonicalize_filename(named, NULL);
    g_hash_table_insert(walk->forced, g_strdup(path), GINT_TO_POINTER(TRUE));
    for (char *slash; (slash = strrchr(path, '/')) > path;) {
        *slash = '\0';
        if (!g_hash_table_contains(walk->forced, path))
            g_hash_table_insert(walk->forced, g_strdup(path), NULL);
    }
    g_free(path);
}

static gboolean force_copies(SnapshotWalk *walk, GError **error)
{
    for (TextList pattern = walk->spec->copies; pattern && *pattern; pattern++) {
        g_autofree char *literal = g_regex_escape_string(walk->spec->folder, -1),
                        *whole = g_canonicalize_filename(*pattern, literal);
        g_autoptr(GPtrArray) paths = input_glob(*pattern, walk->spec->folder);
        glob_t folders = {0};
        if (glob(whole, 0, NULL, &folders) == 0)
            words_add_all(paths, folders.gl_pathv);
        globfree(&folders);
        if (!paths->len)
            return error_set(error, STATUS_INPUT, "--copy: nothing in %s matches `%s`", walk->spec->folder,
                             *pattern);
        for (char **path = words_strv(paths); *path; path++) {
            if (!files_is_inside(*path, walk->snapshot->top))
                return error_set(error, STATUS_INPUT, "--copy: %s is outside the project, %s", *path,
                                 walk->snapshot->top);
            force_path(walk, *path);
        }
    }
    return TRUE;
}

static gboolean refuse_size(const SnapshotWalk *walk, const char *path, GError **error)
{
    g_autofree char *size = g_format_size_full(walk->spec->limit, G_FORMAT_SIZE_IEC_UNITS);
    return error_set(
        error, STATUS_INPUT,
        "the project passes %s at %s%s, and is copied for each toolchain; raise --cache-size, or "
        "have git ignore its data and name that by an absolute path",
        size, path, files_is_inside(path, walk->snapshot->top) ? "" : ", which it links to");
}

/* It takes `top`. `git` is the list of a repository that is above it, or NULL. */
static Snapshot *take(const SnapshotSpec *spec, char *top, const char *first, GHashTable *git, GError **error)
{
    g_autoptr(Snapshot) snapshot = g_new(Snapshot, 1);
    *snapshot = (Snapshot){top, g_ptr_array_new_with_free_func(project_file_free), words_new(), TRUE};
    g_autoptr(GHashTable) forced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) linked = words_new();
    SnapshotWalk walk = {spec, snapshot, forced, seen, linked, holds_home(top), 0, NULL};
    words_add(linked, first, NULL);
    if (!force_copies(&walk, error))
        return NULL;
    for (guint i = 0; i < linked->len; i++) {
        const char *path = linked->pdata[i];
        snapshot->is_public &= !g_file_test(path, G_FILE_TEST_EXISTS) || files_is_public(path);
        /* A build folder that a link leads to stays a folder, with nothing in it. */
        if (!g_hash_table_contains(forced, path))
            g_hash_table_insert(forced, g_strdup(path), NULL);
        walk_path(&walk, path, i == 0 ? git : NULL, FALSE);
        if (walk.error) {
            g_propagate_error(error, walk.error);
            return NULL;
        }
        if (walk.bytes > spec->limit && !refuse_size(&walk, path, error))
            return NULL;
    }
    return g_steal_pointer(&snapshot);
}

/* A folder that its repository ignores is no part of it. Nor is a project of the repository that keeps the
 * home folder's settings, unless that tracks it. */
Snapshot *snapshot_new(const SnapshotSpec *spec, GError **error)
{
    const char *folder = spec->folder;
    g_autofree char *top = git_find_top(folder);
    gboolean is_below = top && strcmp(top, folder) != 0;
    g_autoptr(GHashTable) git = is_below ? git_list(top, git_is_trusted(top, folder), error) : NULL;
    if (is_below && !git)
        return NULL;
    GitStanding standing = git ? GPOINTER_TO_UINT(g_hash_table_lookup(git, folder)) : GIT_IGNORED;
    if (standing == GIT_TRACKED || (standing == GIT_WOULD_ADD && !holds_home(top)))
        return take(spec, g_strdup(top), top, NULL, error);
    return take(spec, g_strdup(folder), folder, standing == GIT_IGNORED ? NULL : git, error);
}

Snapshot *snapshot_of_path(const char *path, const char *top, guint64 limit, GError **error)
{
    return take(&(SnapshotSpec){.folder = path, .limit = limit}, g_strdup(top), path, NULL, error);
}

void snapshot_free(Snapshot *snapshot)
{
    g_free(snapshot->top);
    g_ptr_array_unref(snapshot->files);
    g_ptr_array_unref(snapshot->unreadable);
    g_free(snapshot);
}

gboolean snapshot_is_own_output(const struct stat *file, const char *results)
{
    struct stat outputs[3] = {0};
    fstat(STDOUT_FILENO, &outputs[0]);
    fstat(STDERR_FILENO, &outputs[1]);
    stat(results, &outputs[2]);
    for (gsize i = 0; i < G_N_ELEMENTS(outputs); i++)
        if (outputs[i].st_ino == file->st_ino && outputs[i].st_dev == file->st_dev)
            return TRUE;
    return FALSE;
}

/* By names within the project, so that it is the same in every checkout. */
static Digest digest_files(const Snapshot *snapshot, const char *names, const char *results)
{
    g_autoptr(Hash) hash = hash_new();
    for (guint i = 0; i < snapshot->files->len; i++) {
        const ProjectFile *file = snapshot->files->pdata[i];
        const char *name = strrchr(file->path, '/') + 1;
        if (!S_ISDIR(file->info.st_mode) && fnmatch(names, name, FNM_EXTMATCH) == 0 &&
            !(results && snapshot_is_own_output(&file->info, results)))
            hash_file(hash,
                      files_is_inside(file->path, snapshot->top) ? file->path + strlen(snapshot->top) : name,
                      file->path);
    }
    return hash_digest(hash);
}

Digest snapshot_code_digest(const Snapshot *snapshot)
{
    return digest_files(snapshot, CODE_AND_SCRIPTS, NULL);
}

Digest snapshot_whole_digest(const Snapshot *snapshot, const char *results)
{
    return digest_files(snapshot, "*", results);
}
