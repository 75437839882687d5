#include "compare/shipments.h"

#include "compare/release_formats.h"
#include "cuda/load.h"
#include "inspect/kernel_name.h"
#include "report/wording.h"
#include "results/groups.h"
#include "results/shipped.h"

#define AXES_COMPILERS (AXES(AXIS_TOOLKIT) | AXES(AXIS_HOST_CXX))
#define AXES_REPLACED (AXES_COMPILERS | AXES(AXIS_CONFIG))

/* Two `(build)` cells, and the comparison of their files, if both have some. */
typedef struct {
    const Cell *before, *after;
    ReleaseComparison *files;
} Shipment;

struct Shipments {
    GArray *builds;    /* Shipment; it borrows `files` */
    GHashTable *moves; /* an earlier source's coarse unit, as a Cell, to a later cell of that source */
};

static const Shipment *shipment_at(const GPtrArray *shipped, guint i)
{
    return shipped->pdata[i];
}

static void shipment_free(gpointer shipment)
{
    release_comparison_free(((Shipment *)shipment)->files);
    g_free(shipment);
}

static Cell coarse_unit(const Cell *cell)
{
    Cell coarse = cell_coarse(cell);
    return cell_key_on(&coarse, AXES_UNIT);
}

static GPtrArray *builds_of(const GPtrArray *cells)
{
    GPtrArray *builds = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++)
        if (((const Cell *)cells->pdata[i])->kind == KIND_BUILD)
            g_ptr_array_add(builds, cells->pdata[i]);
    return builds;
}

static GPtrArray *builds_like(const GPtrArray *builds, const Cell *build, Axes ignored)
{
    GPtrArray *like = g_ptr_array_new();
    Cell key = coarse_unit(build);
    for (guint i = 0; i < builds->len; i++) {
        Cell other = coarse_unit(builds->pdata[i]);
        if (axes_agree(AXES_TOOLCHAIN & ~ignored, &key, &other))
            g_ptr_array_add(like, builds->pdata[i]);
    }
    return like;
}

/* The later builds that may stand for an earlier one. Where its compilers are gone and others have come, any
 * may. Compilers that are only gone are lost support. A project's first configurations come in the same way.
 */
static GPtrArray *find_successors(const Cell *build, const GPtrArray *old, const GPtrArray *new, Axes ignored)
{
    Axes open = *build->key[AXIS_CONFIG] ? AXES_COMPILERS : AXES_REPLACED;
    g_autoptr(GPtrArray) same = builds_like(new, build, ignored),
                         others = builds_like(new, build, ignored | open);
    for (guint i = 0; !same->len && shipped_is_known(build) && i < others->len; i++) {
        g_autoptr(GPtrArray) earlier = builds_like(old, others->pdata[i], ignored);
        if (!earlier->len)
            return g_steal_pointer(&others);
    }
    return g_steal_pointer(&same);
}

static ReleaseComparison *compare_files(const Cell *before, const Cell *after, const CompareOptions *options)
{
    if (!shipped_is_known(before) || !shipped_is_known(after))
        return NULL;
    g_auto(Promise) promise = {.gpus = options->require ? target_set_new() : NULL,
                               .conditions = options->conditions};
    for (guint i = 0; options->require && i < options->require->len; i++)
        target_set_add(promise.gpus, target_of_arch(target_set_at(options->require, i).arch));
    return releases_compare_files(before->shipped, after->shipped, &(ReleaseOptions){.promise = &promise});
}

/* The one that loses least, and of those the first. Another toolkit's build counts only if it has files to
 * show for itself, or fails. */
static Shipment choose_successor(const Cell *before, const GPtrArray *successors, gboolean same,
                                 const CompareOptions *options)
{
    Shipment best = {before, NULL, NULL};
    for (guint i = 0; i < successors->len; i++) {
        const Cell *after = successors->pdata[i];
        g_autoptr(ReleaseComparison) files = compare_files(before, after, options);
        if (files ? !best.files || files->failing < best.files->failing
                  : !best.after && (same || after->outcome != OUTCOME_BUILT)) {
            g_clear_pointer(&best.files, release_comparison_free);
            best = (Shipment){before, after, g_steal_pointer(&files)};
        }
    }
    return best;
}

static gboolean is_same_source(GHashTable *names, const Cell *cell)
{
    return g_hash_table_contains(names, cell->key[AXIS_KERNEL]);
}

static GPtrArray *sources_of(const Cell *build, const GPtrArray *cells, GHashTable *names)
{
    GPtrArray *sources = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++)
        if (shipped_has_source(build, cells->pdata[i])) {
            g_ptr_array_add(sources, cells->pdata[i]);
            g_hash_table_add(names, (char *)((const Cell *)cells->pdata[i])->key[AXIS_KERNEL]);
        }
    return sources;
}

/* A source that is gone has moved to the new one that has one of its kernels. Libraries put kernels of their
 * own into many sources. */
static void find_moves(Shipments *shipments, const Shipment *builds, const GPtrArray *before,
                       const GPtrArray *after)
{
    g_autoptr(GHashTable) old_names = g_hash_table_new(NULL, NULL), new_names = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) old = sources_of(builds->before, before, old_names),
                         new = sources_of(builds->after, after, new_names);
    g_autoptr(GHashTable) homes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < new->len; i++) {
        Cell *cell = new->pdata[i];
        for (const KernelFigures *kernel = cell->build.kernels; kernel && kernel->name; kernel++)
            if (!is_same_source(old_names, cell) && !kernel_is_cccl(kernel->name))
                g_hash_table_insert(homes, (char *)kernel->name, cell);
    }
    for (guint i = 0; i < old->len; i++) {
        const Cell *cell = old->pdata[i];
        Cell key = coarse_unit(cell), *home = NULL;
        for (const KernelFigures *kernel = cell->build.kernels; !home && kernel && kernel->name; kernel++)
            home = g_hash_table_lookup(homes, kernel->name);
        if (home && !is_same_source(new_names, cell))
            g_hash_table_insert(shipments->moves, cell_copy(&key), home);
    }
}

static void add_shipment(Comparison *comparison, const Shipment *shipment, gboolean same)
{
    g_autofree char *was =
                        wording_axes(shipment->before, AXES_REPLACED & wording_stated_axes(shipment->before)),
                    *is = wording_axes(shipment->after, AXES_REPLACED & wording_stated_axes(shipment->after));
    if (!same)
        words_printf_once(comparison->notes,
                          "The build with %s is gone, and the one with %s stands in for it.", was, is);
    if (!shipment->files)
        return;
    comparison->shipped = comparison->shipped ?: g_ptr_array_new_with_free_func(shipment_free);
    g_ptr_array_add(comparison->shipped, g_memdup2(shipment, sizeof *shipment));
    comparison->failing += shipment->files->failing;
}

static void note_unjudged(Comparison *comparison, const GPtrArray *old, const GPtrArray *new)
{
    if (shipped_any_forced(old) || shipped_any_forced(new))
        words_add_once(
            comparison->notes,
            "Not judged: where the project's files load, since --force-arch replaced its own archs.");
    /* The forced list could hide an arch that the project has dropped. */
    comparison->incomplete |= shipped_any_forced(new) && !shipped_any_forced(old);
}

Shipments *shipments_compare(Comparison *comparison, const GPtrArray *before, const GPtrArray *after,
                             Axes ignored, const CompareOptions *options)
{
    Shipments *shipments = g_new(Shipments, 1);
    *shipments = (Shipments){g_array_new(FALSE, FALSE, sizeof(Shipment)), keys_new(NULL)};
    g_autoptr(GPtrArray) old = builds_of(before), new = builds_of(after);
    for (guint i = 0; i < old->len; i++) {
        g_autoptr(GPtrArray) same = builds_like(new, old->pdata[i], ignored),
                             successors = find_successors(old->pdata[i], old, new, ignored);
        Shipment shipment = choose_successor(old->pdata[i], successors, same->len > 0, options);
        if (!shipment.after)
            continue;
        g_array_append_val(shipments->builds, shipment);
        add_shipment(comparison, &shipment, same->len > 0);
        find_moves(shipments, &shipment, before, after);
    }
    gboolean runs = comparison->across == AXIS_COUNT;
    shipped_note_unknown(comparison->notes, before, runs ? "the old run's" : "the");
    shipped_note_unknown(comparison->notes, after, runs ? "the new run's" : "the");
    note_unjudged(comparison, old, new);
    return shipments;
}

void shipments_free(Shipments *shipments)
{
    g_array_unref(shipments->builds);
    g_hash_table_unref(shipments->moves);
    g_free(shipments);
}

/* That of the earlier build which a cell belongs to, or NULL. */
static const Shipment *shipment_of(const Shipments *shipments, const Cell *cell)
{
    for (guint i = 0; i < shipments->builds->len; i++) {
        const Shipment *shipment = &g_array_index(shipments->builds, Shipment, i);
        if (cell->kind == KIND_SOURCE ? shipped_has_source(shipment->before, cell)
                                      : axes_agree(AXES_TOOLCHAIN, shipment->before, cell))
            return shipment;
    }
    return NULL;
}

Cell shipments_follow(const Shipments *shipments, const Cell *cell)
{
    Cell key = coarse_unit(cell);
    const Shipment *shipment = shipment_of(shipments, cell);
    if (!shipment)
        return key;
    const Cell *home = g_hash_table_lookup(shipments->moves, &key);
    FOR_EACH_AXIS (axis, AXES_REPLACED)
        key.key[axis] = axis_value_coarse(axis, shipment->after->key[axis]);
    return home ? coarse_unit(home) : key;
}

static gboolean all_load(const GPtrArray *binaries, int gpu)
{
    for (guint i = 0; i < binaries->len; i++)
        if (binary_has_code(binaries->pdata[i]) &&
            coverage_reach(binaries->pdata[i], gpu, (Conditions){0}) < REACH_JIT)
            return FALSE;
    return TRUE;
}

/* A file that lacked some code for a GPU can lose more unseen, since its record lists no kernels. So a source
 * that no longer serves such a GPU still counts. */
gboolean shipments_answer_for(const Shipments *shipments, const Cell *before, const GPtrArray *unit)
{
    const Shipment *shipment = before->kind == KIND_SOURCE ? shipment_of(shipments, before) : NULL;
    if (!shipment || !shipment->files)
        return FALSE;
    g_autoptr(TargetSet) left = target_set_new();
    for (guint i = 0; unit && i < unit->len; i++)
        if (pair_level(unit->pdata[i]) != EVIDENCE_FAILS)
            target_set_add(left, cell_target(unit->pdata[i]));
    for (guint i = 0; unit && i < shipment->files->gpus->len; i++) {
        int gpu = target_set_at(shipment->files->gpus, i).arch;
        if (load_predict(cell_target(before), 0, gpu, 0) != LOAD_NO_IMAGE &&
            load_choose(left, 0, gpu, 0, NULL) == LOAD_NO_IMAGE && !all_load(shipment->after->shipped, gpu))
            return FALSE;
    }
    return TRUE;
}

/* "CUDA 12.9.86 -> CUDA 13.0.88". The caller frees it. */
static char *name_builds(const Shipment *shipment)
{
    Axes axes =
        AXES_TOOLCHAIN & (wording_stated_axes(shipment->before) | wording_stated_axes(shipment->after));
    g_autofree char *was = wording_axes(shipment->before, axes), *is = wording_axes(shipment->after, axes);
    return strcmp(was, is) == 0 ? g_steal_pointer(&is) : g_strconcat(was, " -> ", is, NULL);
}

void shipments_add_section(Block *page, const GPtrArray *shipped)
{
    for (guint i = 0; shipped && i < shipped->len; i++) {
        const ReleaseComparison *files = shipment_at(shipped, i)->files;
        g_autofree char *name = name_builds(shipment_at(shipped, i));
        if (files->changes->len)
            release_add_gpu_changes(files, block_section(page, files->failing ? STYLE_BAD : STYLE_BOLD,
                                                         "Shipped files: %s", name));
    }
}

void shipments_write_tap(TapWriter *tap, const GPtrArray *shipped)
{
    for (guint i = 0; shipped && i < shipped->len; i++) {
        g_autofree char *name = name_builds(shipment_at(shipped, i)), *lead = g_strconcat(name, ": ", NULL);
        release_write_tap_changes(shipment_at(shipped, i)->files, tap, lead);
    }
}

json_t *shipments_to_json(const GPtrArray *shipped)
{
    json_t *list = json_array();
    for (guint i = 0; shipped && i < shipped->len; i++) {
        const Shipment *shipment = shipment_at(shipped, i);
        json_t *changes = json_array();
        for (guint j = 0; j < shipment->files->changes->len; j++)
            json_array_append_new(changes, release_change_to_json(shipment->files->changes->pdata[j]));
        json_array_append_new(list, json_pack("{so so so}", "old", cell_key_to_json(shipment->before), "new",
                                              cell_key_to_json(shipment->after), "changes", changes));
    }
    return list;
}

char *shipments_describe_failures(const GPtrArray *shipped)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    g_autoptr(TargetSet) gpus = target_set_new();
    for (guint i = 0; shipped && i < shipped->len; i++) {
        g_ptr_array_extend(changes, shipment_at(shipped, i)->files->changes, NULL, NULL);
        target_set_add_all(gpus, shipment_at(shipped, i)->files->gpus);
    }
    g_autofree char *text = release_describe_failures(&(ReleaseComparison){.changes = changes, .gpus = gpus});
    return *text ? g_steal_pointer(&text) : NULL;
}
