#include "compare/releases.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "cuda/load.h"

typedef struct {
    ReleaseComparison *comparison;
    const ReleaseOptions *options;
    const Counterparts *files;
    const char *name;
    GHashTable *changes; /* of these files: a change's text to the change */
} FileComparison;

/* What one side offers one GPU. */
typedef struct {
    Reach reach;
    int driver; /* the oldest branch; G_MAXINT if that is not known */
    const Binary *binary;
} GpuOffer;

static gboolean is_required(const Promise *promise, int gpu)
{
    return !promise->gpus || target_set_has(promise->gpus, target_of_arch(gpu)) ||
           (promise->gpus_from && gpu >= promise->gpus_from);
}

static void change_free(gpointer change)
{
    g_array_unref(((ReleaseChange *)change)->gpus);
    g_free(change);
}

/* Takes `detail`. `gpu` may be 0. */
static void add_change(FileComparison *file, ReleaseChange change, int gpu, char *detail)
{
    change.file = file->name;
    change.detail = text_intern(detail);
    change.fails = change.fails && (!gpu || is_required(file->options->promise, gpu));
    g_free(detail);
    char *text = g_strdup_printf("%d %d %p %p", change.kind, change.fails, (void *)change.kernel,
                                 (void *)change.detail);
    ReleaseChange *kept = g_hash_table_lookup(file->changes, text);
    if (!kept) {
        change.gpus = target_set_new();
        kept = g_memdup2(&change, sizeof change);
        g_ptr_array_add(file->comparison->changes, kept);
        file->comparison->failing += (guint)change.fails;
    }
    g_hash_table_insert(file->changes, text, kept);
    if (gpu)
        target_set_add(kept->gpus, target_of_arch(gpu));
}

/* Loading at all counts most, then the driver, and then having a cubin. */
static gboolean offers_more(GpuOffer a, GpuOffer b)
{
    if (MIN(a.reach, REACH_JIT) != MIN(b.reach, REACH_JIT))
        return a.reach > b.reach;
    return a.driver != b.driver ? a.driver < b.driver : a.reach > b.reach;
}

static GpuOffer offer_of(const GPtrArray *binaries, gboolean best, int gpu, Conditions conditions)
{
    GpuOffer chosen = {REACH_NONE, G_MAXINT, NULL};
    for (guint i = 0; i < binaries->len; i++) {
        const Binary *binary = binaries->pdata[i];
        int driver = coverage_oldest_driver(binary, gpu, conditions.no_jit);
        GpuOffer offer = {coverage_reach(binary, gpu, conditions), driver ? driver : G_MAXINT, binary};
        if (!chosen.binary || (binary_has_code(binary) &&
                               (!binary_has_code(chosen.binary) || offers_more(offer, chosen) == best)))
            chosen = offer;
    }
    return chosen;
}

static const char *reach_word(Reach reach)
{
    return reach == REACH_JIT ? "JIT" : reach_name(reach);
}

static char *describe_loss(const FileComparison *file, GpuOffer before, GpuOffer after, int gpu)
{
    g_autofree char *why = NULL;
    if (!after.binary || !binary_has_code(after.binary))
        why = g_strdup(!after.binary           ? "the file is gone"
                       : after.binary->unknown ? "its GPUs are unknown"
                                               : "no device code");
    else
        why = coverage_reason(after.binary, gpu, file->options->promise->conditions);
    return g_strdup_printf("%s -> %s: %s%s", reach_word(before.reach), reach_word(after.reach),
                           file->files->match == MATCH_NEW_FILE ? "a new file; " : "", why);
}

static char *describe_drivers(int before, int after)
{
    if (MAX(before, after) < G_MAXINT)
        return g_strdup_printf("oldest driver %d -> %d", before, after);
    return g_strdup_printf(before < after ? "oldest driver %d -> unknown" : "oldest driver unknown -> %d",
                           MIN(before, after));
}

static void compare_offers(FileComparison *file, GpuOffer before, GpuOffer after, int gpu)
{
    FileMatch match = file->files->match;
    gboolean losses = match != MATCH_VARIANT, gains = match == MATCH_SAME || match == MATCH_VARIANT;
    int step = (int)MIN(after.reach, REACH_JIT) - (int)MIN(before.reach, REACH_JIT);
    if (step < 0 && losses)
        add_change(file, (ReleaseChange){.kind = CHANGE_GPU_LOST, .fails = TRUE}, gpu,
                   describe_loss(file, before, after, gpu));
    if (step > 0 && gains)
        add_change(file, (ReleaseChange){.kind = CHANGE_GPU_GAINED}, gpu,
                   g_strdup_printf("%s -> %s", reach_word(before.reach), reach_word(after.reach)));
    if (step != 0 || !after.reach)
        return;
    /* With a driver given, the older ones are no part of the promise. */
    gboolean older = after.driver < before.driver;
    if (after.driver != before.driver && (older ? gains : losses))
        add_change(file,
                   (ReleaseChange){.kind = older ? CHANGE_DRIVER_GAINED : CHANGE_DRIVER_LOST,
                                   .fails = !older && !file->options->promise->conditions.driver},
                   gpu, describe_drivers(before.driver, after.driver));
    if (after.reach != before.reach && match == MATCH_SAME)
        add_change(file, (ReleaseChange){.kind = after.reach == REACH_JIT ? CHANGE_TO_JIT : CHANGE_TO_CUBIN},
                   gpu, g_strdup_printf("%s -> %s", reach_word(before.reach), reach_word(after.reach)));
}

/* Each kernel as the GPU gets it: from the closest cubin that has it, or else the closest PTX. With no GPU,
 * every kernel. */
static const KernelFigures *kernels_on(const Binary *binary, int gpu)
{
    GArray *figures = g_array_new(FALSE, FALSE, sizeof(KernelFigures));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint8 ptx = 0; ptx <= 1; ptx++)
        for (guint i = binary->counts->len; i-- > 0;) {
            const ImageCount *count = &g_array_index(binary->counts, ImageCount, i);
            if (count->target.ptx != ptx ||
                (gpu && load_predict(count->target, binary->toolkit, gpu, 0) == LOAD_NO_IMAGE))
                continue;
            for (const KernelFigures *kernel = count->kernels; kernel && kernel->name; kernel++)
                if (g_hash_table_add(seen, (gpointer)kernel->name))
                    g_array_append_vals(figures, kernel, 1);
        }
    return kernels_intern(figures);
}

/* A file with a hole in both releases may still have lost more. */
static void find_new_holes(FileComparison *file, const KernelFigures *had, const KernelFigures *has,
                           const Binary *after, int gpu)
{
    g_autoptr(GHashTable) missing = g_hash_table_new(NULL, NULL);
    for (const KernelFigures *kernel = kernels_on(after, 0); kernel->name; kernel++)
        g_hash_table_add(missing, (gpointer)kernel->name);
    for (; has->name; has++)
        g_hash_table_remove(missing, has->name);
    guint lost = 0;
    const char *first = NULL;
    for (; had->name; had++)
        if (had->body == PTX_BODY_WORKS && g_hash_table_contains(missing, had->name) && lost++ == 0)
            first = had->name;
    if (lost)
        add_change(file, (ReleaseChange){.kind = CHANGE_GPU_LOST, .fails = TRUE}, gpu,
                   lost == 1 ? g_strdup_printf("%s no longer loads", first)
                             : g_strdup_printf("%s and %u more kernels no longer load", first, lost - 1));
}

static void compare_kernels(FileComparison *file, GpuOffer before, GpuOffer after, int gpu)
{
    const KernelFigures *had = kernels_on(before.binary, gpu), *has = kernels_on(after.binary, gpu);
    if (before.reach == REACH_PARTLY && after.reach == REACH_PARTLY)
        find_new_holes(file, had, has, after.binary, gpu);
    g_autoptr(GArray) changes = kernel_changes(had, gpu, has, gpu);
    for (guint i = 0; i < changes->len; i++) {
        const KernelChange *change = &g_array_index(changes, KernelChange, i);
        add_change(file,
                   (ReleaseChange){.kind = CHANGE_KERNEL,
                                   .kernel = change->after->name,
                                   .worse = change->worse,
                                   .fails = (change->worse & (WORSE_EMPTIED | file->options->fail_on)) != 0},
                   gpu, kernel_change_describe(change, "stack bytes"));
    }
}

static guint64 code_bytes(const GPtrArray *binaries)
{
    guint64 bytes = 0;
    for (guint i = 0; i < binaries->len; i++) {
        const GArray *counts = ((const Binary *)binaries->pdata[i])->counts;
        for (guint j = 0; j < counts->len; j++)
            bytes += g_array_index(counts, ImageCount, j).bytes;
    }
    return bytes;
}

static void compare_sizes(FileComparison *file, guint64 before, guint64 after)
{
    double growth = before ? (double)after / (double)before - 1 : 0;
    if (growth > file->options->threshold && file->options->fail_on & WORSE_SIZE)
        add_change(file, (ReleaseChange){.kind = CHANGE_SIZE, .worse = WORSE_SIZE, .fails = TRUE}, 0,
                   g_strdup_printf("device code %+.1f%%", 100 * growth));
}

static TargetSet *gpus_of(const Counterparts *files, const Promise *promise)
{
    TargetSet *gpus = target_set_new();
    for (guint i = 0; i < files->before->len + files->after->len; i++) {
        const Binary *binary =
            i < files->before->len ? files->before->pdata[i] : files->after->pdata[i - files->before->len];
        g_autoptr(TargetSet) own = coverage_gpus(binary, promise->gpus);
        target_set_add_all(gpus, own);
    }
    return gpus;
}

static void compare_files(FileComparison *file)
{
    const Counterparts *files = file->files;
    Conditions conditions = file->options->promise->conditions;
    gboolean variants = files->match == MATCH_DROPPED || files->match == MATCH_VARIANT;
    gboolean one_each = files->match == MATCH_SAME && files->before->len == 1 && files->after->len == 1;
    g_autoptr(TargetSet) gpus = gpus_of(files, file->options->promise);
    target_set_add_all(file->comparison->gpus, gpus);
    for (guint i = 0; i < gpus->len; i++) {
        int gpu = target_set_at(gpus, i).arch;
        GpuOffer before = offer_of(files->before, variants, gpu, conditions),
                 after = offer_of(files->after, variants, gpu, conditions);
        compare_offers(file, before, after, gpu);
        if (one_each && before.reach && after.reach)
            compare_kernels(file, before, after, gpu);
    }
    if (files->match == MATCH_SAME)
        compare_sizes(file, code_bytes(files->before), code_bytes(files->after));

    GPtrArray *notes = file->comparison->notes;
    if (variants)
        words_printf(notes, "%s is %s.", file->name,
                     files->match == MATCH_VARIANT ? "new"
                                                   : "gone; the best of its variants stands in for it");
    else if (files->match == MATCH_SAME && files->after->len && !one_each)
        words_printf(notes,
                     "%u old files and %u new ones have no match by name. They are compared as a whole, as "
                     "%s, and their kernels are not.",
                     files->before->len, files->after->len, file->name);
}

static const char *name_of(const Binary *binary, const GPtrArray *release)
{
    const char *name = binary->path + binaries_shared_length(release);
    return text_intern(release->len == 1 && strrchr(name, '!') ? strrchr(name, '!') + 1 : name);
}

static int compare_changes(gconstpointer a, gconstpointer b)
{
    const ReleaseChange *left = *(ReleaseChange *const *)a, *right = *(ReleaseChange *const *)b;
    return left->fails != right->fails ? right->fails - left->fails : (int)left->kind - (int)right->kind;
}

static guint64 file_bytes(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? (guint64)info.st_size : 0;
}

/* A gate that covers nothing must not pass. */
static gboolean check_coverage(const GPtrArray *before, const char *path, const Promise *promise,
                               GError **error)
{
    for (guint i = 0; i < before->len; i++) {
        g_autoptr(TargetSet) gpus = coverage_gpus(before->pdata[i], promise->gpus);
        for (guint j = 0; j < gpus->len; j++) {
            int gpu = target_set_at(gpus, j).arch;
            if (is_required(promise, gpu) && coverage_reach(before->pdata[i], gpu, promise->conditions))
                return TRUE;
        }
    }
    return error_set(error, STATUS_INPUT,
                     "%s has no device code that is known to load on %s, so it has nothing to lose; see "
                     "`archproof inspect`",
                     path, promise->gpus ? "a GPU in --require" : "any GPU");
}

/* A file that was not opened may hold the very code that is lost. */
static GPtrArray *read_release(const char *path, const Promise *promise, GPtrArray *notes, GError **error)
{
    g_autoptr(Inventory) inventory = promise_walk(promise, (char *[]){(char *)path, NULL}, TRUE, error);
    for (guint i = 0; inventory && i < inventory->unopened->len; i++) {
        const Unopened *file = &g_array_index(inventory->unopened, Unopened, i);
        if (!promise_accepts(promise, ACCEPT_UNOPENED)) {
            error_set(error, STATUS_INPUT,
                      "%s was not opened: %s; `--exclude` or `--accept " ACCEPT_UNOPENED "` passes over it",
                      file->path, file->why);
            return NULL;
        }
        words_printf(notes, "Not opened: %s, since %s.", file->path, file->why);
    }
    return inventory ? g_ptr_array_ref(inventory->binaries) : NULL;
}

static gboolean are_objects(const GPtrArray *binaries)
{
    for (guint i = 0; i < binaries->len; i++)
        if (!binary_is_object(binaries->pdata[i]))
            return FALSE;
    return TRUE;
}

static ReleaseComparison *compare_found(const GArray *found, const GPtrArray *before, const GPtrArray *after,
                                        const ReleaseOptions *options)
{
    ReleaseComparison *comparison = g_new(ReleaseComparison, 1);
    *comparison = (ReleaseComparison){.changes = g_ptr_array_new_with_free_func(change_free),
                                      .notes = words_new(),
                                      .gpus = target_set_new(),
                                      .code_bytes = {code_bytes(before), code_bytes(after)}};
    g_autoptr(GHashTable) changes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < found->len; i++) {
        const Counterparts *files = &g_array_index(found, Counterparts, i);
        const char *name =
            name_of(files->named, g_ptr_array_find((GPtrArray *)after, files->named, NULL) ? after : before);
        compare_files(&(FileComparison){comparison, options, files, name, changes});
        g_hash_table_remove_all(changes);
    }
    if (found->len > 1)
        compare_sizes(&(FileComparison){comparison, options, NULL, "all files", changes},
                      comparison->code_bytes[0], comparison->code_bytes[1]);
    g_ptr_array_sort(comparison->changes, compare_changes);
    return comparison;
}

ReleaseComparison *releases_compare_files(const GPtrArray *before, const GPtrArray *after,
                                          const ReleaseOptions *options)
{
    g_autoptr(GArray) found = counterparts_find(before, after);
    /* The code of an object that is gone may be in any other. */
    for (guint i = 0; are_objects(before) && i < found->len; i++) {
        Counterparts *files = &g_array_index(found, Counterparts, i);
        if (!files->after->len) {
            files->match = MATCH_DROPPED;
            g_ptr_array_extend(files->after, (GPtrArray *)after, NULL, NULL);
        }
    }
    ReleaseComparison *comparison = compare_found(found, before, after, options);
    g_ptr_array_set_size(comparison->notes, 0);
    return comparison;
}

ReleaseComparison *releases_compare(const char *old, const char *new, const ReleaseOptions *options,
                                    GError **error)
{
    g_autoptr(GPtrArray) notes = words_new(), before = read_release(old, options->promise, notes, error);
    g_autoptr(GPtrArray) after = before && check_coverage(before, old, options->promise, error)
                                     ? read_release(new, options->promise, notes, error)
                                     : NULL;
    if (!after)
        return NULL;
    g_autoptr(GArray) found = counterparts_find(before, after);
    ReleaseComparison *comparison = compare_found(found, before, after, options);
    comparison->file_bytes[0] = file_bytes(old);
    comparison->file_bytes[1] = file_bytes(new);
    g_ptr_array_extend_and_steal(notes, comparison->notes);
    comparison->notes = g_steal_pointer(&notes);
    for (guint i = 0; i < after->len; i++)
        if (((const Binary *)after->pdata[i])->unknown)
            words_printf(comparison->notes, "Not compared: some code in %s, since %s.",
                         name_of(after->pdata[i], after), ((const Binary *)after->pdata[i])->unknown);
    for (char **glob = options->promise->exclude; glob && *glob; glob++)
        words_printf(comparison->notes, "Not compared: files that match %s.", *glob);
    return comparison;
}

void release_comparison_free(ReleaseComparison *comparison)
{
    g_ptr_array_unref(comparison->changes);
    g_ptr_array_unref(comparison->notes);
    g_array_unref(comparison->gpus);
    g_free(comparison);
}
