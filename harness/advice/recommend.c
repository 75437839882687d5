#include "advice/recommend.h"

#include "base/text.h"
#include "cuda/dialect.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "results/groups.h"

typedef struct {
    GPtrArray *cells;  /* those with device code, of the toolkit asked for */
    GPtrArray *units;  /* a copy of one cell of each, without its target and GPU */
    GHashTable *tried; /* a copy of each cell, without its GPU */
    TargetSet *targets;
} Basis;

static void basis_clear(Basis *basis)
{
    g_ptr_array_unref(basis->cells);
    g_ptr_array_unref(basis->units);
    g_hash_table_unref(basis->tried);
    g_array_unref(basis->targets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Basis, basis_clear)

/* A refusal that the GPU or its driver explains says nothing against the code. */
static gboolean counts_against(const Cell *cell)
{
    return !cell_is_for_other_gpu(cell) &&
           (outcome_is_failure(cell->outcome) || cell->verdict == VERDICT_FLAKY);
}

static char *describe(const Cell *cell)
{
    const char *cause = cause_name(cell->cause);
    return g_strdup_printf("%s is %s%s%s%s for %s with CUDA %s", cell->key[AXIS_KERNEL],
                           cell->verdict == VERDICT_FLAKY ? "flaky" : outcome_name(cell->outcome),
                           cause ? " (" : "", cause ? cause : "", cause ? ")" : "", cell->key[AXIS_TARGET],
                           cell->key[AXIS_TOOLKIT]);
}

static gboolean gather(Basis *basis, const Results *results, int cuda, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(cell_key_hash, cell_key_equal);
    for (guint i = 0; i < results->cells->len; i++) {
        Cell *cell = results->cells->pdata[i], key = cell_key_on(cell, AXES_BUILD);
        Target target;
        if (!target_parse(cell->key[AXIS_TARGET], &target) || (cuda && cell_cuda(cell) != cuda))
            continue;
        if (!target.arch && counts_against(cell)) {
            g_autofree char *failure = describe(cell);
            return error_set(error, STATUS_UNEXPECTED, "no arch list makes this code build: %s", failure);
        }
        if (!target.arch)
            continue;
        g_ptr_array_add(basis->cells, cell);
        target_set_add(basis->targets, target);
        g_hash_table_add(basis->tried, cell_copy(&key));
        key.key[AXIS_TARGET] = target_name(TARGET_HOST);
        if (!g_hash_table_contains(seen, &key)) {
            g_ptr_array_add(basis->units, cell_copy(&key));
            g_hash_table_add(seen, basis->units->pdata[basis->units->len - 1]);
        }
    }
    return basis->cells->len ||
           error_set(error, STATUS_INPUT, "the results have no cell with device code%s%s",
                     cuda ? " from CUDA " : "", cuda ? facts_cuda_name(cuda) : "");
}

/* Why the target cannot be recommended, or NULL. */
static char *find_objection(const Basis *basis, Target target)
{
    const char *name = target_name(target);
    for (guint i = 0; i < basis->cells->len; i++) {
        const Cell *cell = basis->cells->pdata[i];
        if (cell->key[AXIS_TARGET] == name && counts_against(cell))
            return describe(cell);
    }
    for (guint i = 0; i < basis->units->len; i++) {
        Cell key = *(Cell *)basis->units->pdata[i];
        key.key[AXIS_TARGET] = name;
        if (!g_hash_table_contains(basis->tried, &key))
            return g_strdup_printf("%s was not tried for %s with CUDA %s", key.key[AXIS_KERNEL], name,
                                   key.key[AXIS_TOOLKIT]);
    }
    return NULL;
}

static gboolean loads(Target target, int gpu_arch)
{
    return load_predict(target, 0, gpu_arch, 0) != LOAD_NO_IMAGE;
}

/* Of the cubins or the PTX that load on the GPU at `first`, the one that serves most of the GPUs from there
 * on; then the newest, and then the plainest. TARGET_HOST if there is none. */
static Target pick(const TargetSet *good, gboolean ptx, const TargetSet *gpus, guint first)
{
    Target best = TARGET_HOST;
    guint most = 0;
    for (guint i = 0; i < good->len; i++) {
        Target target = target_set_at(good, i);
        if (target.ptx != ptx || !loads(target, target_set_at(gpus, first).arch))
            continue;
        guint served = 0;
        for (guint j = first; j < gpus->len; j++)
            served += loads(target, target_set_at(gpus, j).arch) ? 1 : 0;
        if (served > most || (served == most && target.arch > best.arch)) {
            best = target;
            most = served;
        }
    }
    return best;
}

/* Going up from the oldest GPU and reaching furthest each time gives the fewest, since each target serves a
 * run of archs. */
static gboolean cover(const Basis *basis, const TargetSet *good, const TargetSet *gpus, TargetSet *chosen,
                      GPtrArray *notes, GError **error)
{
    g_autoptr(GPtrArray) uncovered = words_new();
    for (guint i = 0; i < gpus->len; i++) {
        guint16 arch = target_set_at(gpus, i).arch;
        Load load = load_choose(chosen, 0, arch, 0, NULL);
        if (load == LOAD_CUBIN)
            continue;
        Target target = pick(good, FALSE, gpus, i);
        if (!target.arch && load != LOAD_JIT)
            target = pick(good, TRUE, gpus, i);
        if (target.arch)
            target_set_add(chosen, target);
        if (target.arch && !target.ptx)
            continue;
        g_autofree char *why = find_objection(basis, target_of_arch(arch));
        gboolean jit = target.arch || load == LOAD_JIT;
        words_printf_once(notes, "%s is %s: %s", facts_arch_name(arch),
                          jit ? "covered only by JIT" : "not covered", why);
        if (!jit)
            words_add(uncovered, facts_arch_name(arch), NULL);
    }
    g_autofree char *names = words_join(", ", uncovered);
    return !uncovered->len ||
           error_set(error, STATUS_UNEXPECTED, "no target that works in these results covers %s", names);
}

static void add_future_ptx(const TargetSet *good, int newest_gpu, TargetSet *chosen)
{
    Target highest = TARGET_HOST;
    for (guint i = 0; i < good->len; i++) {
        Target target = target_set_at(good, i);
        if (target.ptx && !target.suffix && target.arch <= newest_gpu)
            highest = target;
    }
    if (highest.arch && load_choose(chosen, 0, FACTS_FUTURE_ARCH, 0, NULL) != LOAD_JIT)
        target_set_add(chosen, highest);
}

TargetSet *recommend_targets(const Results *results, int cuda, const TargetSet *gpus, GPtrArray *notes,
                             GError **error)
{
    g_auto(Basis) basis = {g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free), keys_new(NULL),
                           target_set_new()};
    if (!gather(&basis, results, cuda, error))
        return NULL;
    g_autoptr(TargetSet) good = target_set_new();
    for (guint i = 0; i < basis.targets->len; i++) {
        g_autofree char *objection = find_objection(&basis, target_set_at(basis.targets, i));
        if (!objection)
            target_set_add(good, target_set_at(basis.targets, i));
    }
    g_autoptr(TargetSet) chosen = target_set_new();
    if (!cover(&basis, good, gpus, chosen, notes, error))
        return NULL;
    add_future_ptx(good, target_set_at(gpus, gpus->len - 1).arch, chosen);

    for (guint i = 0; i < basis.cells->len; i++) {
        const Cell *cell = basis.cells->pdata[i];
        for (TextList warning = cell->warnings; warning && *warning; warning++)
            if (target_set_has(chosen, cell_target(cell)))
                words_printf_once(notes, "warning: %s for %s: %s", cell->key[AXIS_KERNEL],
                                  cell->key[AXIS_TARGET], *warning);
    }
    return g_steal_pointer(&chosen);
}
