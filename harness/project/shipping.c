#include "project/shipping.h"

#include <fnmatch.h>

#include "base/files.h"
#include "base/input.h"
#include "causes/own_words.h"
#include "checkout/copy.h"
#include "cuda/flags.h"
#include "inspect/fatbin_marks.h"
#include "inspect/walk.h"
#include "project/images.h"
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

/* What the file holds that has device code, or may have. */
static GPtrArray *inspect_file(const BuildTree *tree, const char *path, gboolean kernels)
{
    GPtrArray *binaries = binaries_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(Inventory) inventory =
        walk_paths((char *[]){(char *)path, NULL}, &(WalkOptions){.scan.kernels = kernels}, &error);
    if (!inventory) {
        add_unknown(binaries, tree, path, error->message);
        return binaries;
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
    return binaries;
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

/* The marks of the calls' code, each to its call. A bare image also has its path there, since a build may
 * edit PTX in place. */
static GHashTable *index_calls(const GArray *calls, gboolean only_bare)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < calls->len; i++) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        gboolean bare = makes_bare_image(call);
        for (TextList mark = bare || !only_bare ? call->fatbins : NULL; mark && *mark; mark++)
            g_hash_table_insert(index, *mark, (LoggedCall *)call);
        if (bare && call->fatbins)
            g_hash_table_insert(index, (char *)call->made, (LoggedCall *)call);
    }
    return index;
}

/* The files in the copy that hold a fatbin of the build's calls. Of one that the build also copied or
 * installed, the shortest path stands for all. `others` gets the other binaries that the build made, and
 * `marks_of` the marks of both kinds, by the lists' own strings. */
static GPtrArray *find_own_files(const BuildTree *tree, const GArray *calls, GHashTable *marks_of,
                                 GPtrArray *others)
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
        gboolean is_own = (mark && *mark) || g_hash_table_contains(own, *path);
        if (is_own ? !g_hash_table_add(seen, g_strdup_printf("%p%s", (void *)marks, strrchr(*path, '/')))
                   : !marks)
            continue;
        GPtrArray *list = is_own ? found : others;
        words_add(list, *path, NULL);
        g_hash_table_insert(marks_of, list->pdata[list->len - 1], (gpointer)marks);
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
    const BuildTree *tree;
    GHashTable *bare; /* see `index_calls` */
    GPtrArray *whole; /* Binary */
    GArray *images;   /* CallImage */
    /* The marks of what those hold. A bare image that a program has in its data is not judged there, so
     * each kind of call has its set. The first also has each image's list of marks. */
    GHashTable *in_images, *in_whole;
} Shipping;

static Shipping shipping_new(const BuildTree *tree, const GArray *calls)
{
    return (Shipping){tree,
                      index_calls(calls, TRUE),
                      binaries_new(),
                      g_array_new(FALSE, FALSE, sizeof(CallImage)),
                      g_hash_table_new(NULL, NULL),
                      g_hash_table_new(NULL, NULL)};
}

static GPtrArray *shipping_end(Shipping *shipping)
{
    images_join(shipping->images, shipping->whole);
    g_hash_table_unref(shipping->bare);
    g_array_unref(shipping->images);
    g_hash_table_unref(shipping->in_images);
    g_hash_table_unref(shipping->in_whole);
    return shipping->whole;
}

/* It takes what was `found` in the file. A bare image that no call was asked for, such as one that --keep
 * left, counts only if it was `named`. */
static void add_file(Shipping *shipping, const char *path, TextList marks, GPtrArray *found, gboolean named)
{
    gboolean bare = marks && found->len == 1 && is_bare(found->pdata[0]);
    const LoggedCall *call =
        bare ? g_hash_table_lookup(shipping->bare, *marks) ?: g_hash_table_lookup(shipping->bare, path)
             : NULL;
    if (call ? !g_hash_table_add(shipping->in_images, (gpointer)marks) : bare && !named)
        return;
    gboolean judged = FALSE;
    for (guint i = 0; i < found->len; i++)
        judged |= binary_has_code(found->pdata[i]);
    if (call)
        g_array_append_vals(shipping->images, &(CallImage){call, g_ptr_array_steal_index(found, 0), NULL}, 1);
    while (found->len)
        g_ptr_array_add(shipping->whole, g_ptr_array_steal_index(found, 0));
    for (TextList mark = call ? call->fatbins : marks; judged && mark && *mark; mark++)
        g_hash_table_add(call ? shipping->in_images : shipping->in_whole, *mark);
}

static GHashTable *traces_for(const Shipping *shipping, const LoggedCall *call)
{
    return makes_bare_image(call) ? shipping->in_images : shipping->in_whole;
}

static gboolean is_traced(const Shipping *shipping, const LoggedCall *call)
{
    return call->fatbins && g_hash_table_contains(traces_for(shipping, call), *call->fatbins);
}

/* The calls whose PTX a later step may have assembled, or whose object it may have device-linked. Beside a
 * program or library with that object, an image is a by-product. What --keep leaves would pass for one. */
static GPtrArray *find_assemblable(const Shipping *shipping, const GArray *calls)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < calls->len; i++) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        if (flags_have(call->words, "-keep")) {
            g_ptr_array_set_size(found, 0);
            break;
        }
        if (image_may_come_from(call) && (makes_bare_image(call) || !is_traced(shipping, call)))
            g_ptr_array_add(found, (gpointer)call);
    }
    return found;
}

/* Such a cubin or fatbin has no mark of a call, but it has the call's kernels. Returns whether the file is a
 * device link. */
static gboolean add_assembled(Shipping *shipping, const GArray *calls, const GPtrArray *assemblable,
                              const char *path, TextList marks)
{
    g_autoptr(GPtrArray) glance = inspect_file(shipping->tree, path, FALSE);
    g_autoptr(GPtrArray) found =
        glance->len == 1 && is_bare(glance->pdata[0]) ? inspect_file(shipping->tree, path, TRUE) : NULL;
    CallImage image = {0};
    gboolean linked = FALSE;
    for (guint i = 0; found && found->len == 1 && i < assemblable->len; i++) {
        const LoggedCall *call = assemblable->pdata[i];
        if (!image_is_assembled_from(found->pdata[0], call, calls))
            continue;
        image.call = image.call ?: call;
        if (call->source != image.call->source)
            text_list_add(&image.sources, call->source);
        g_hash_table_add(traces_for(shipping, call), *call->fatbins);
        linked |= !makes_bare_image(call);
    }
    if (image.call && g_hash_table_add(shipping->in_images, (gpointer)marks)) {
        image.binary = g_ptr_array_steal_index(found, 0);
        images_add_assembled(shipping->images, image);
    }
    return linked;
}

/* Its object would have been found, had it gone anywhere before the next call wrote over it. */
static gboolean is_replaced(const LoggedCall *call, const LoggedCall *next)
{
    return call->fatbins && !makes_bare_image(call) && next->made && next->source == call->source &&
           next->output == call->output && strcmp(strrchr(next->made, '/'), strrchr(call->made, '/')) == 0;
}

/* No call's kernels drop out. Where they went on in a form that cannot be followed, as through a thin
 * archive, the host's LTO or bin2c, the call's own targets stand in. */
static void add_untraced(Shipping *shipping, const GArray *calls)
{
    for (guint i = 0; i < calls->len; i++) {
        const LoggedCall *call = &g_array_index(calls, LoggedCall, i);
        if (call->failed || is_traced(shipping, call) || (i + 1 < calls->len && is_replaced(call, call + 1)))
            continue;
        Binary *source = image_of_source(call, build_tree_name(shipping->tree, call->source));
        if (source && makes_bare_image(call))
            g_array_append_vals(shipping->images, &(CallImage){call, source, NULL}, 1);
        else if (source)
            g_ptr_array_add(shipping->whole, source);
    }
}

static gboolean is_linked(const GPtrArray *binaries)
{
    for (guint i = 0; i < binaries->len; i++)
        if (binary_has_code(binaries->pdata[i]) && !binary_is_object(binaries->pdata[i]))
            return TRUE;
    return FALSE;
}

static GPtrArray *inspect_own(const BuildTree *tree, const GArray *calls)
{
    Shipping shipping = shipping_new(tree, calls);
    g_autoptr(GHashTable) marks_of = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) others = words_new(), files = find_own_files(tree, calls, marks_of, others);
    g_autoptr(GHashTable) objects =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (char **path = words_strv(files); *path; path++) {
        g_autoptr(GPtrArray) found = inspect_file(tree, *path, FALSE);
        if (found->len == 1 && binary_is_object(found->pdata[0]))
            g_hash_table_insert(objects, *path, g_steal_pointer(&found));
        else
            add_file(&shipping, *path, g_hash_table_lookup(marks_of, *path), found, FALSE);
    }
    gboolean linked = is_linked(shipping.whole);
    g_autoptr(GPtrArray) assemblable = find_assemblable(&shipping, calls);
    for (char **path = words_strv(others); assemblable->len && *path; path++)
        linked |= add_assembled(&shipping, calls, assemblable, *path, g_hash_table_lookup(marks_of, *path));
    for (char **path = words_strv(files); !linked && *path; path++) {
        GPtrArray *found = g_hash_table_lookup(objects, *path);
        if (found)
            add_file(&shipping, *path, g_hash_table_lookup(marks_of, *path), found, FALSE);
    }
    add_untraced(&shipping, calls);
    return shipping_end(&shipping);
}

static GPtrArray *inspect_named(const BuildTree *tree, const GArray *calls, const GPtrArray *files)
{
    Shipping shipping = shipping_new(tree, calls);
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GPtrArray) found = inspect_file(tree, files->pdata[i], FALSE);
        TextList marks = found->len == 1 && is_bare(found->pdata[0]) ? fatbin_marks(files->pdata[i]) : NULL;
        add_file(&shipping, files->pdata[i], marks, found, TRUE);
    }
    return shipping_end(&shipping);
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
        words_add(names, image_is_source(own->pdata[i]) ? NULL : ((const Binary *)own->pdata[i])->path, NULL);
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
        globs ? inspect_named(tree, sources->calls, files) : inspect_own(tree, sources->calls);
    if (globs && !binaries->len && sources->cells->len) {
        g_autofree char *all = text_list_join(", ", globs);
        refuse_glob(tree, sources->calls, all, "holds no device code", build);
        return;
    }
    build->shipped = record_keep(g_steal_pointer(&binaries));
}
