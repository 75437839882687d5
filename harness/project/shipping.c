#include "project/shipping.h"

#include <fnmatch.h>

#include "base/files.h"
#include "base/input.h"
#include "causes/own_words.h"
#include "checkout/copy.h"
#include "inspect/fatbin_marks.h"
#include "inspect/walk.h"
#include "results/record.h"
#include "results/shipped.h"

/* Folders that hold only a build system's tryouts of the compiler, or git's own files. */
#define NOT_BUILT "*/@(.git|CMakeFiles/[0-9]*.*|CMakeTmp|CMakeScratch|meson-private)"

enum { NAMES_SHOWN = 4 };

static GPtrArray *binaries_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)binary_free);
}

static gboolean list_plain_file(const char *path, const struct stat *info, gpointer files)
{
    gboolean built = fnmatch(NOT_BUILT, path, FNM_EXTMATCH) != 0;
    words_add(files, built && S_ISREG(info->st_mode) ? path : NULL, NULL);
    return built;
}

static void add_unknown(GPtrArray *binaries, const BuildTree *tree, const char *path, const char *why)
{
    Binary *binary = binary_new(build_tree_name(tree, path));
    binary->unknown = g_strdup(build_tree_translate(tree, NULL, why));
    g_ptr_array_add(binaries, binary);
}

/* Adds what the file holds that has device code, or may have. */
static void inspect_file(GPtrArray *binaries, const BuildTree *tree, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Inventory) inventory = walk_paths((char *[]){(char *)path, NULL}, &(WalkOptions){0}, &error);
    if (!inventory) {
        add_unknown(binaries, tree, path, error->message);
        return;
    }
    for (guint i = 0; i < inventory->unopened->len; i++) {
        const Unopened *file = &g_array_index(inventory->unopened, Unopened, i);
        add_unknown(binaries, tree, file->path, file->why);
    }
    while (inventory->binaries->len) {
        g_autoptr(Binary) binary = g_ptr_array_steal_index(inventory->binaries, 0);
        g_autofree char *whole = binary->path;
        binary->path = g_strdup(build_tree_name(tree, whole));
        if (binary_may_have_code(binary))
            g_ptr_array_add(binaries, g_steal_pointer(&binary));
    }
}

static int compare_lengths(gconstpointer a, gconstpointer b)
{
    return (int)strlen(*(char *const *)a) - (int)strlen(*(char *const *)b);
}

/* The files in the copy that hold a fatbin of the build's calls. Of one that the build also copied or
 * installed, the shortest path stands for all. */
static GPtrArray *find_own_files(const BuildTree *tree, const GArray *calls)
{
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < calls->len; i++)
        for (TextList mark = g_array_index(calls, LoggedCall, i).fatbins; mark && *mark; mark++)
            g_hash_table_add(own, *mark);
    g_autoptr(GPtrArray) files = words_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_size(own))
        files_walk(tree->top, list_plain_file, files);
    g_ptr_array_sort(files, compare_lengths);
    GPtrArray *found = words_new();
    for (char **path = words_strv(files); *path; path++) {
        TextList marks = copy_is_untouched(*path) ? NULL : fatbin_marks(*path), mark = marks;
        while (mark && *mark && !g_hash_table_contains(own, *mark))
            mark++;
        if (mark && *mark &&
            g_hash_table_add(seen, g_strdup_printf("%p%s", (void *)marks, strrchr(*path, '/'))))
            words_add(found, *path, NULL);
    }
    words_sort(found);
    return found;
}

static gboolean is_bare(const Binary *binary)
{
    return binary->groups->len == 1 &&
           g_strv_contains((const char *[]){"cubin", "PTX", "fatbin", NULL}, binary->kind);
}

/* A project picks among the bare images of one source as the driver does in a fatbin, so they count as one.
 */
static void add_bare_images(GPtrArray *binaries, const BuildTree *tree, const GArray *calls)
{
    g_autoptr(GHashTable) by_source = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < calls->len; i++) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        g_autoptr(GPtrArray) made = binaries_new();
        if (call->made && !call->failed && !g_str_has_suffix(call->made, ".o") && walk_takes(call->made))
            inspect_file(made, tree, call->made);
        if (made->len != 1 || !is_bare(made->pdata[0]))
            continue;
        Binary *binary = made->pdata[0], *first = g_hash_table_lookup(by_source, call->source);
        if (!first) {
            g_hash_table_insert(by_source, (char *)call->source, binary);
            g_ptr_array_add(binaries, g_ptr_array_steal_index(made, 0));
            continue;
        }
        FatbinGroup *group = first->groups->pdata[0], *more = binary->groups->pdata[0];
        target_set_add_all(group->targets, more->targets);
        target_set_add_all(group->zstd, more->zstd);
        group->isa = MAX(group->isa, more->isa);
    }
}

static GPtrArray *inspect_own(const BuildTree *tree, const GArray *calls)
{
    g_autoptr(GPtrArray) files = find_own_files(tree, calls), all = binaries_new();
    for (guint i = 0; i < files->len; i++)
        inspect_file(all, tree, files->pdata[i]);
    gboolean linked = FALSE;
    for (guint i = 0; i < all->len; i++)
        linked |=
            binary_has_code(all->pdata[i]) && !binary_is_object(all->pdata[i]) && !is_bare(all->pdata[i]);
    for (guint i = all->len; i-- > 0;)
        if (is_bare(all->pdata[i]) || (linked && binary_is_object(all->pdata[i])))
            g_ptr_array_remove_index(all, i);
    add_bare_images(all, tree, calls);
    return g_steal_pointer(&all);
}

/* The binaries and packages that a glob names, itself or by a folder. */
static gboolean add_matches(GPtrArray *files, const BuildTree *tree, const char *glob)
{
    g_autofree char *inside = g_build_filename(glob, "**", "*", NULL);
    g_autoptr(GPtrArray) paths = input_glob(glob, tree->copy);
    g_ptr_array_extend_and_steal(paths, input_glob(inside, tree->copy));
    gboolean matched = FALSE;
    for (char **path = words_strv(paths); *path; path++) {
        g_autofree char *real = files_resolve(*path);
        if (fnmatch(NOT_BUILT "/*", *path, FNM_EXTMATCH) == 0 || !walk_takes(real))
            continue;
        words_add_once(files, files_is_inside(real, tree->top) ? real : *path);
        matched = TRUE;
    }
    return matched;
}

static void refuse_glob(const BuildTree *tree, const GArray *calls, const char *glob, Cell *build)
{
    g_autoptr(GPtrArray) own = inspect_own(tree, calls), names = words_new();
    for (guint i = 0; i < own->len; i++)
        words_add(names, ((const Binary *)own->pdata[i])->path, NULL);
    g_autofree char *list = words_join_some(names, NAMES_SHOWN);
    cell_fail(build, OUTCOME_BUILD_FAILED, STAGE_CONFIGURE,
              SAYS_NOT_SHIPPED " `%s`, which matches no binary or package%s%s\n", glob,
              *list ? "; the build made " : "", list);
    cell_set_reason(build, REASON_OTHER, NULL);
    cell_add_error(build, build->diagnostic);
}

void shipping_inspect(const BuildTree *tree, const ProjectSources *sources, TextList globs, Cell *build)
{
    g_autoptr(GPtrArray) files = words_new();
    for (TextList glob = globs; glob && *glob; glob++)
        if (!add_matches(files, tree, *glob)) {
            refuse_glob(tree, sources->calls, *glob, build);
            return;
        }
    GPtrArray *binaries = globs ? binaries_new() : inspect_own(tree, sources->calls);
    words_sort(files);
    for (guint i = 0; i < files->len; i++)
        inspect_file(binaries, tree, files->pdata[i]);
    build->shipped = record_keep(binaries);
}
