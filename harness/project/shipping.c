#include "project/shipping.h"

#include <fnmatch.h>

#include "base/files.h"
#include "base/input.h"
#include "causes/own_words.h"
#include "checkout/copy.h"
#include "cuda/flags.h"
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

static gboolean makes_bare_image(const LoggedCall *call)
{
    return flags_have(call->words, "-cubin") || flags_have(call->words, "-ptx") ||
           flags_have(call->words, "-fatbin");
}

/* The marks of the calls' code, each to its source. A bare image also has its path there, since a build may
 * edit PTX in place. */
static GHashTable *index_calls(const GArray *calls, gboolean only_bare)
{
    GHashTable *sources = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < calls->len; i++) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        gboolean bare = makes_bare_image(call);
        for (TextList mark = bare || !only_bare ? call->fatbins : NULL; mark && *mark; mark++)
            g_hash_table_insert(sources, *mark, (char *)call->source);
        if (bare && call->fatbins)
            g_hash_table_insert(sources, (char *)call->made, (char *)call->source);
    }
    return sources;
}

/* The files in the copy that hold a fatbin of the build's calls. Of one that the build also copied or
 * installed, the shortest path stands for all. */
static GPtrArray *find_own_files(const BuildTree *tree, const GArray *calls)
{
    g_autoptr(GHashTable) own = index_calls(calls, FALSE);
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
        if (((mark && *mark) || g_hash_table_contains(own, *path)) &&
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

typedef struct {
    const char *source;
    FatbinGroup *group;
} BareImages;

/* A project picks among the bare images of one source as the driver does in a fatbin, so they count as one.
 * But two for the same target are different builds of that source. */
static gboolean join_bare_image(GArray *earlier, const char *source, const Binary *binary)
{
    FatbinGroup *own = binary->groups->pdata[0];
    for (guint i = 0; i < earlier->len; i++) {
        const BareImages *images = &g_array_index(earlier, BareImages, i);
        g_autoptr(TargetSet) more =
            images->source == source ? target_set_subtract(own->targets, images->group->targets) : NULL;
        if (!more || more->len < own->targets->len)
            continue;
        target_set_add_all(images->group->targets, own->targets);
        target_set_add_all(images->group->zstd, own->zstd);
        images->group->isa = MAX(images->group->isa, own->isa);
        return TRUE;
    }
    g_array_append_vals(earlier, &(BareImages){source, own}, 1);
    return FALSE;
}

/* A bare image that no call was asked for, such as one that --keep left, counts only if it was `named`. */
static GPtrArray *inspect_files(const BuildTree *tree, const GArray *calls, const GPtrArray *files,
                                gboolean named)
{
    GPtrArray *binaries = binaries_new();
    g_autoptr(GHashTable) sources = index_calls(calls, TRUE), seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) images = g_array_new(FALSE, FALSE, sizeof(BareImages));
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        guint last = binaries->len;
        inspect_file(binaries, tree, path);
        if (binaries->len != last + 1 || !is_bare(binaries->pdata[last]))
            continue;
        TextList marks = fatbin_marks(path);
        const char *source =
            marks ? g_hash_table_lookup(sources, *marks) ?: g_hash_table_lookup(sources, path) : NULL;
        if (source ? !g_hash_table_add(seen, (gpointer)marks) ||
                         join_bare_image(images, source, binaries->pdata[last])
                   : !named)
            g_ptr_array_remove_index(binaries, last);
    }
    return binaries;
}

static GPtrArray *inspect_own(const BuildTree *tree, const GArray *calls)
{
    g_autoptr(GPtrArray) files = find_own_files(tree, calls);
    GPtrArray *all = inspect_files(tree, calls, files, FALSE);
    gboolean linked = FALSE;
    for (guint i = 0; i < all->len; i++)
        linked |=
            binary_has_code(all->pdata[i]) && !binary_is_object(all->pdata[i]) && !is_bare(all->pdata[i]);
    for (guint i = all->len; linked && i-- > 0;)
        if (binary_is_object(all->pdata[i]))
            g_ptr_array_remove_index(all, i);
    return all;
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

static void refuse_glob(const BuildTree *tree, const GArray *calls, const char *glob, const char *fault,
                        Cell *build)
{
    g_autoptr(GPtrArray) own = inspect_own(tree, calls), names = words_new();
    for (guint i = 0; i < own->len; i++)
        words_add(names, ((const Binary *)own->pdata[i])->path, NULL);
    g_autofree char *list = words_join_some(names, NAMES_SHOWN);
    cell_fail(build, OUTCOME_BUILD_FAILED, STAGE_CONFIGURE, SAYS_NOT_SHIPPED " `%s`, which %s%s%s\n", glob,
              fault, *list ? "; the build made " : "", list);
    cell_set_reason(build, REASON_OTHER, NULL);
    cell_add_error(build, build->diagnostic);
}

void shipping_inspect(const BuildTree *tree, const ProjectSources *sources, TextList globs, Cell *build)
{
    g_autoptr(GPtrArray) files = words_new();
    for (TextList glob = globs; glob && *glob; glob++)
        if (!add_matches(files, tree, *glob)) {
            refuse_glob(tree, sources->calls, *glob, "matches no binary or package", build);
            return;
        }
    words_sort(files);
    g_autoptr(GPtrArray) binaries =
        globs ? inspect_files(tree, sources->calls, files, TRUE) : inspect_own(tree, sources->calls);
    if (globs && !binaries->len && sources->cells->len) {
        g_autofree char *all = text_list_join(", ", globs);
        refuse_glob(tree, sources->calls, all, "holds no device code", build);
        return;
    }
    build->shipped = record_keep(g_steal_pointer(&binaries));
}
