#include "report/weak_kernels.h"

#include "cuda/load.h"
#include "inspect/kernel_name.h"
#include "results/gpu_support.h"

/* Earlier formats do not say how large a launch was. */
enum { UNKNOWN_BLOCK = G_MAXINT };

/* From a kernel's interned name, in both of the forms that a list of figures may have, to its largest block.
 */
static GHashTable *index_launches(const Cell *run)
{
    GHashTable *blocks = g_hash_table_new(NULL, NULL);
    TextList sizes = run->largest_blocks;
    for (TextList mangled = run->launched; mangled && *mangled; mangled++) {
        int threads = (sizes && *sizes ? (int)g_ascii_strtoll(*sizes++, NULL, 10) : 0) ?: UNKNOWN_BLOCK;
        for (gboolean parameters = FALSE; parameters <= TRUE; parameters++) {
            g_autofree char *text = kernel_name(*mangled, parameters);
            char *name = (char *)text_intern(text);
            int known = GPOINTER_TO_INT(g_hash_table_lookup(blocks, name));
            if (threads > known)
                g_hash_table_insert(blocks, name, GINT_TO_POINTER(threads));
        }
    }
    return blocks;
}

typedef struct {
    GHashTable *launches; /* a run's Cell to its index */
    GPtrArray *runs;      /* those that may have launched the present unit's kernels */
    TargetSet *targets;   /* that unit's */
} Weighing;

static int largest_block(const Weighing *weighing, const Cell *run, const char *kernel)
{
    if (!g_hash_table_contains(weighing->launches, run))
        g_hash_table_insert(weighing->launches, (Cell *)run, index_launches(run));
    return GPOINTER_TO_INT(g_hash_table_lookup(g_hash_table_lookup(weighing->launches, run), kernel));
}

/* A cubin and its PTX have the same bodies. */
static gboolean ran_with(const Weighing *weighing, const Cell *run, Target target, Weakness weakness)
{
    Target used = cell_target(run);
    if (!used.arch)
        load_choose(weighing->targets, 0, cell_gpu_arch(run), 0, &used);
    return weakness == WEAK_BLOCK ? target_compare(used, target) == 0
                                  : target_compare(target_as_cubin(used), target_as_cubin(target)) == 0;
}

/* A run that crashed, hung or lost its verdict may not have come to the kernel. */
static gboolean went_through(const Cell *run)
{
    return run->outcome == OUTCOME_PASSED || run->outcome == OUTCOME_WRONG;
}

/* A block that is too large for a target is refused there, which the run's own cell tells. */
static void weigh(const Weighing *weighing, WeighedKernel *kernel)
{
    const WeakKernel *weak = &kernel->weak;
    gboolean traced = FALSE, tried = FALSE, launched = FALSE;
    for (guint i = 0; i < weighing->runs->len; i++) {
        const Cell *run = weighing->runs->pdata[i];
        int threads = largest_block(weighing, run, weak->kernel->name);
        gboolean there = ran_with(weighing, run, cell_target(kernel->cell), weak->weakness);
        launched |= threads > 0;
        traced |= went_through(run);
        tried |= there && went_through(run);
        if (there && threads && weak->weakness != WEAK_BLOCK) {
            kernel->concern = CONCERN_MET;
            kernel->run = run;
            return;
        }
        if (!there && threads > weak->block && !kernel->run) {
            kernel->run = run;
            kernel->threads = threads == UNKNOWN_BLOCK ? 0 : threads;
        }
    }
    /* Unlike a trap or a refused launch, an empty kernel would go wrong without a word. */
    if (weak->weakness == WEAK_EMPTY && !launched)
        traced = tried = FALSE;
    kernel->concern = tried         ? CONCERN_NONE
                      : kernel->run ? CONCERN_LIKELY
                      : traced      ? CONCERN_NONE
                                    : CONCERN_UNTESTED;
}

static void weigh_unit(GArray *weighed, GHashTable *launches, const GPtrArray *unit,
                       const GPtrArray *commands)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(Groups) builds = groups_by_axes(unit, AXES(AXIS_TARGET));
    g_autoptr(TargetSet) targets = target_set_new();
    for (guint i = 0; i < commands->len; i++)
        if (cell_shares_build(unit->pdata[0], commands->pdata[i]))
            g_ptr_array_add(runs, commands->pdata[i]);
    for (guint i = 0; i < unit->len; i++) {
        target_set_add(targets, cell_target(unit->pdata[i]));
        if (cell_is_traced(unit->pdata[i]))
            g_ptr_array_add(runs, unit->pdata[i]);
    }
    g_autofree const KernelFigures **kernels = g_new0(const KernelFigures *, targets->len);
    for (guint i = 0; i < builds->len; i++)
        kernels[target_set_find(targets, cell_target(groups_first(builds, i)))] =
            groups_first(builds, i)->build.kernels;
    for (guint i = 0; i < builds->len; i++) {
        const Cell *cell = groups_first(builds, i);
        g_autoptr(GArray) found =
            cell->kernel_warnings
                ? kernel_warnings_find(targets, kernels, (guint)target_set_find(targets, cell_target(cell)))
                : NULL;
        for (guint j = 0; found && j < found->len; j++) {
            WeighedKernel kernel = {.cell = cell, .weak = g_array_index(found, WeakKernel, j)};
            weigh(&(Weighing){launches, runs, targets}, &kernel);
            g_array_append_val(weighed, kernel);
        }
    }
}

GArray *weak_kernels_weigh(const GPtrArray *cells)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) commands = g_ptr_array_new(), sources = g_ptr_array_new();
    for (guint i = 0; i < cells->len; i++) {
        Cell *cell = cells->pdata[i];
        if (cell->kernel_warnings)
            g_hash_table_add(names, (char *)cell->key[AXIS_KERNEL]);
        if (cell->kind == KIND_TEST_COMMAND && cell_is_traced(cell))
            g_ptr_array_add(commands, cell);
    }
    for (guint i = 0; i < cells->len; i++)
        if (g_hash_table_contains(names, ((const Cell *)cells->pdata[i])->key[AXIS_KERNEL]))
            g_ptr_array_add(sources, cells->pdata[i]);
    g_autoptr(Groups) units = groups_by_axes(sources, AXES_UNIT);
    g_autoptr(GHashTable) launches =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    GArray *weighed = g_array_new(FALSE, FALSE, sizeof(WeighedKernel));
    for (guint i = 0; i < units->len; i++)
        weigh_unit(weighed, launches, units->pdata[i], commands);
    return weighed;
}
