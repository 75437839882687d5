#include "results/gpu_support.h"

#include "cuda/facts.h"
#include "cuda/load.h"
#include "inspect/coverage.h"
#include "results/groups.h"
#include "results/shipped.h"

/* What one kernel, or all the tests of a project, showed on one GPU. */
typedef struct {
    Evidence evidence;
    gboolean jit;
    const Cell *cell;
} Showing;

int cell_gpu_arch(const Cell *cell)
{
    if (!cell->key[AXIS_AS])
        return cell->gpu_arch;
    return load_arch_number(cell->key[AXIS_AS]) ?: FACTS_FUTURE_ARCH;
}

static gboolean suits(const Cell *cell, int gpu)
{
    Target target = cell_target(cell);
    return target.arch && load_predict(target, cell_cuda(cell), gpu, 0) != LOAD_NO_IMAGE;
}

/* What a cell says of a GPU. A driver that was too old to load it is no fault of the code. */
static Evidence evidence_of(const Cell *cell, int gpu)
{
    Evidence evidence = cell->cause == CAUSE_LIBRARY_MISSING ? EVIDENCE_NOT_TRIED : cell_evidence(cell);
    if (evidence == EVIDENCE_UNSUPPORTED)
        return cell_target(cell).arch == gpu ? evidence : EVIDENCE_NOT_TRIED;
    /* A run speaks only of the GPU that it was on or as. To the rest it shows that the code builds. */
    gboolean elsewhere = evidence && !outcome_is_unbuilt(cell->outcome) && cell_gpu_arch(cell) != gpu;
    return elsewhere ? EVIDENCE_COMPILES : evidence;
}

/* Whether a cell with no verdict left any of the project's device code in doubt. */
static gboolean leaves_doubt(const Cell *cell)
{
    return cell->reason_code != REASON_SKIPPED && cell->reason_code != REASON_NO_LAUNCH &&
           cell->reason_code != REASON_NATIVE_CODE;
}

/* A pass on or as one product does not answer for another of its capability that may have failed. */
static Showing with_other_products(Showing best, const GPtrArray *cells, int gpu)
{
    for (guint i = 0; best.evidence > EVIDENCE_COMPILES && i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        gboolean other = cell->key[AXIS_PRODUCT] && cell->key[AXIS_PRODUCT] != best.cell->key[AXIS_PRODUCT];
        gboolean doubted = best.evidence == EVIDENCE_RAN
                               ? cell->reason_code == REASON_FAILED_IN_DOUBT
                               : cell->outcome == OUTCOME_BUILT && leaves_doubt(cell);
        if (other && doubted && cell_gpu_arch(cell) == gpu)
            return (Showing){EVIDENCE_COMPILES, best.jit, cell};
    }
    return best;
}

/* One target that builds is enough, but one wrong answer on this GPU outweighs every pass. */
static Showing judge_unit(const GPtrArray *unit, int gpu)
{
    Showing best = {EVIDENCE_NOT_TRIED, FALSE, NULL};
    for (guint i = 0; i < unit->len; i++) {
        const Cell *cell = unit->pdata[i];
        if (!suits(cell, gpu))
            continue;
        Showing showing = {evidence_of(cell, gpu), cell_target(cell).ptx, cell};
        if (showing.evidence == EVIDENCE_FAILS && !outcome_is_unbuilt(cell->outcome))
            return showing;
        /* Merged results can hold a pass and a failure to build the very same target. */
        for (guint j = 0; showing.evidence > EVIDENCE_FAILS && j < unit->len; j++) {
            const Cell *other = unit->pdata[j];
            if (other->key[AXIS_TARGET] == cell->key[AXIS_TARGET] && outcome_is_unbuilt(other->outcome) &&
                evidence_of(other, gpu) == EVIDENCE_FAILS)
                showing = (Showing){EVIDENCE_FAILS, FALSE, other};
        }
        if (!best.cell || showing.evidence > best.evidence ||
            (showing.evidence == best.evidence && !showing.jit))
            best = showing;
    }
    /* That the toolkit refuses some other target does not make a missing library this GPU's fault. */
    for (guint i = 0; best.evidence <= EVIDENCE_FAILS && i < unit->len; i++)
        if (((const Cell *)unit->pdata[i])->cause == CAUSE_LIBRARY_MISSING && suits(unit->pdata[i], gpu))
            best.evidence = EVIDENCE_NOT_TRIED;
    /* Nor does another arch's failure count while a target that may serve it is untried. */
    for (guint i = 0; best.evidence <= EVIDENCE_FAILS && i < unit->len; i++)
        if (!((const Cell *)unit->pdata[i])->outcome && suits(unit->pdata[i], gpu) &&
            (!best.evidence || cell_target(best.cell).arch != gpu))
            return (Showing){EVIDENCE_NOT_TRIED, FALSE, unit->pdata[i]};
    return with_other_products(best, unit, gpu);
}

static Showing weaker(Showing a, Showing b)
{
    Showing lower = !a.evidence || (b.evidence && b.evidence < a.evidence) ? b : a;
    lower.jit = (a.jit && a.evidence > EVIDENCE_FAILS) || (b.jit && b.evidence > EVIDENCE_FAILS);
    return lower;
}

static Showing judge_kernel(const GPtrArray *cells, int gpu)
{
    g_autoptr(Groups) units = groups_by_axes(cells, AXES_UNIT);
    Showing worst = {EVIDENCE_NOT_TRIED, FALSE, NULL};
    gboolean untried = FALSE;
    for (guint i = 0; i < units->len; i++) {
        Showing showing = judge_unit(units->pdata[i], gpu);
        untried |= showing.cell && !showing.cell->outcome;
        worst = weaker(worst, showing);
    }
    return untried && worst.evidence > EVIDENCE_FAILS ? (Showing){EVIDENCE_NOT_TRIED, FALSE, NULL} : worst;
}

/* The runs of one test under one toolchain. A pass on the GPU itself makes up for no verdict as it. Its
 * `cell` is NULL if it did not run on or as this GPU. */
static Showing judge_test(const GPtrArray *runs, int gpu)
{
    Showing best = {EVIDENCE_NOT_TRIED, FALSE, NULL};
    for (guint i = 0; i < runs->len; i++) {
        const Cell *cell = runs->pdata[i];
        Evidence evidence = evidence_of(cell, gpu) ?: EVIDENCE_COMPILES;
        if (evidence == EVIDENCE_FAILS)
            return (Showing){evidence, FALSE, cell};
        if (cell_gpu_arch(cell) == gpu &&
            (evidence > best.evidence || (evidence == best.evidence && leaves_doubt(cell))))
            best = (Showing){evidence, FALSE, cell};
    }
    return with_other_products(best, runs, gpu);
}

/* The worst of one toolchain's tests. Where the tests cannot be told apart, the
 * command is the one test. Adds the names of those with no verdict to a set. */
static Evidence judge_tests(const GPtrArray *cells, int gpu, GHashTable *no_verdict)
{
    g_autoptr(Groups) tests = groups_by_axes(cells, AXES(AXIS_KERNEL));
    gboolean told_apart = FALSE;
    for (guint i = 0; i < cells->len; i++)
        told_apart |=
            ((const Cell *)cells->pdata[i])->kind == KIND_TEST && cell_gpu_arch(cells->pdata[i]) == gpu;
    Evidence worst = EVIDENCE_COUNT;
    for (guint i = 0; i < tests->len; i++) {
        Showing test = judge_test(tests->pdata[i], gpu);
        if (!test.cell || (told_apart && test.cell->kind == KIND_TEST_COMMAND &&
                           test.cell->reason_code != REASON_FAILED_IN_DOUBT))
            continue;
        if (test.evidence == EVIDENCE_COMPILES && (!told_apart || test.cell->kind == KIND_TEST))
            g_hash_table_add(no_verdict, (gpointer)test.cell->key[AXIS_KERNEL]);
        if (test.evidence != EVIDENCE_COMPILES || leaves_doubt(test.cell))
            worst = MIN(worst, test.evidence);
    }
    return worst == EVIDENCE_COUNT ? EVIDENCE_COMPILES : worst;
}

/* A project's build and tests, and host files, have no target. A failure to build one is every GPU's, and a
 * test speaks only of the GPU that it ran on or as. NOT_TRIED if they show no more than its sources do. */
static Showing judge_whole(const GPtrArray *cells, int gpu, guint *no_verdict)
{
    g_autoptr(GPtrArray) tests = cells_where(cells, cell_is_test);
    const Cell *failure = NULL;
    for (guint i = 0; !failure && i < cells->len; i++)
        if (!cell_target(cells->pdata[i]).arch && evidence_of(cells->pdata[i], gpu) == EVIDENCE_FAILS)
            failure = cells->pdata[i];
    g_autoptr(Groups) toolchains = groups_by_axes(tests, AXES_TOOLCHAIN);
    g_autoptr(GHashTable) unjudged = g_hash_table_new(NULL, NULL);
    Evidence worst = toolchains->len ? EVIDENCE_RAN : EVIDENCE_COMPILES;
    for (guint i = 0; i < toolchains->len; i++) {
        Evidence evidence = judge_tests(toolchains->pdata[i], gpu, unjudged);
        worst = MIN(worst, evidence);
    }
    *no_verdict = g_hash_table_size(unjudged);
    return (Showing){failure                     ? EVIDENCE_FAILS
                     : worst > EVIDENCE_COMPILES ? worst
                                                 : EVIDENCE_NOT_TRIED,
                     FALSE, failure};
}

/* Cubins need a driver of their toolkit's major version, PTX one that knows its ISA, and a GPU one that knows
 * it. */
static int oldest_driver(int cuda, int gpu, gboolean jit)
{
    const ToolkitFacts *toolkit = facts_toolkit(cuda);
    const ArchFacts *arch = facts_arch(gpu);
    int code = !jit      ? facts_oldest_driver(cuda)
               : toolkit ? facts_driver_of_cuda(facts_cuda_of_ptx_isa(toolkit->ptx_isa))
                         : 0;
    return code && arch && !arch->tegra ? MAX(code, facts_driver_of_cuda(arch->added)) : 0;
}

/* Counts the kernels and sources. Where files speak for a source, it counts only if it fails. */
static void count_sources(GpuSupport *support, const GPtrArray *cells, const GPtrArray *builds, int gpu)
{
    g_autoptr(Groups) kernels = groups_by_axes(cells, AXES(AXIS_KERNEL));
    for (guint i = 0; i < kernels->len; i++) {
        const Cell *first = groups_first(kernels, i);
        if (!cell_target(first).arch)
            continue;
        Showing showing = judge_kernel(kernels->pdata[i], gpu);
        gboolean shipped = FALSE;
        for (guint j = 0; j < builds->len; j++)
            shipped |= shipped_has_source(builds->pdata[j], showing.cell ?: first);
        if (shipped && showing.evidence != EVIDENCE_FAILS)
            continue;
        support->counts[showing.evidence]++;
        support->jit |= showing.jit && showing.evidence > EVIDENCE_FAILS;
        if (showing.evidence == EVIDENCE_FAILS)
            g_ptr_array_add(support->failures, (gpointer)showing.cell);
    }
}

/* Counts each shipped file at the lowest level that any toolchain's has. Returns the oldest driver that they
 * all need, or 0. */
static int count_files(GpuSupport *support, const GPtrArray *builds, int gpu)
{
    static const Evidence levels[] = {[REACH_NONE] = EVIDENCE_NO_LOAD,
                                      [REACH_PARTLY] = EVIDENCE_LOADS_IN_PART,
                                      [REACH_UNKNOWN] = EVIDENCE_NOT_TRIED,
                                      [REACH_JIT] = EVIDENCE_COMPILES,
                                      [REACH_CUBIN] = EVIDENCE_COMPILES};
    g_autoptr(GHashTable) worst = g_hash_table_new(g_str_hash, g_str_equal);
    int driver = 0;
    for (guint i = 0; i < builds->len; i++) {
        const GPtrArray *files = ((const Cell *)builds->pdata[i])->shipped;
        for (guint j = 0; j < files->len; j++) {
            const Binary *file = files->pdata[j];
            if (!binary_has_code(file))
                continue;
            Reach reach = coverage_reach(file, gpu, (Conditions){0});
            support->jit |= reach == REACH_JIT;
            if (reach != REACH_NONE)
                driver = MAX(driver, coverage_oldest_driver(file, gpu, FALSE) ?: G_MAXINT);
            if (reach <= REACH_PARTLY)
                text_list_add(&support->not_loading, file->path);
            const Evidence *known = g_hash_table_lookup(worst, file->path);
            if (known && *known <= levels[reach])
                continue;
            if (known)
                support->counts[*known]--;
            support->counts[levels[reach]]++;
            g_hash_table_insert(worst, file->path, (gpointer)&levels[reach]);
        }
    }
    return driver == G_MAXINT || !facts_arch(gpu) || facts_arch(gpu)->tegra ? 0 : driver;
}

GpuSupport gpu_support_judge(const GPtrArray *cells, int gpu)
{
    GpuSupport support = {.failures = g_ptr_array_new()};
    g_autoptr(GPtrArray) builds = cells_where(cells, shipped_is_known);
    count_sources(&support, cells, builds, gpu);
    int files_driver = count_files(&support, builds, gpu);
    Showing whole = judge_whole(cells, gpu, &support.no_verdict);
    guint built = support.counts[EVIDENCE_LOADS_IN_PART] + support.counts[EVIDENCE_COMPILES] +
                  support.counts[EVIDENCE_RAN_AS] + support.counts[EVIDENCE_RAN];
    if (whole.evidence &&
        (built || support.counts[EVIDENCE_FAILS] || !support.counts[EVIDENCE_UNSUPPORTED])) {
        /* It speaks for the files, which are only ever compiled, but a pass hides none that fails or
         * does not load. */
        for (Evidence level = 0; level < EVIDENCE_COUNT; level++)
            support.counts[level] *= whole.evidence != EVIDENCE_FAILS &&
                                     (level == EVIDENCE_NO_LOAD || level == EVIDENCE_LOADS_IN_PART);
        support.counts[EVIDENCE_FAILS] = support.failures->len;
        support.counts[whole.evidence] = 1;
        if (whole.evidence == EVIDENCE_FAILS && !support.failures->len)
            g_ptr_array_add(support.failures, (gpointer)whole.cell);
        support.jit &= whole.evidence != EVIDENCE_FAILS;
        built = whole.evidence != EVIDENCE_FAILS && built;
    }
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        support.counts[EVIDENCE_NOT_TRIED] += !cell->outcome && !cell_target(cell).arch;
    }
    const ArchFacts *arch = facts_arch(gpu);
    if (!built && !support.failures->len && arch && arch->dropped &&
        cell_cuda(cells->pdata[0]) >= arch->dropped) {
        memset(support.counts, 0, sizeof support.counts);
        support.counts[EVIDENCE_UNSUPPORTED] = 1;
        support.not_loading = NULL;
    }
    support.driver = !built        ? 0
                     : builds->len ? files_driver
                                   : oldest_driver(cell_cuda(cells->pdata[0]), gpu, support.jit);
    return support;
}

void gpu_support_clear(GpuSupport *support)
{
    g_ptr_array_unref(support->failures);
}

TargetSet *gpu_support_gpus(const GPtrArray *cells)
{
    TargetSet *gpus = target_set_new();
    g_autoptr(TargetSet) targets = target_set_new();
    for (guint i = 0; i < cells->len; i++) {
        const Cell *cell = cells->pdata[i];
        if (cell_target(cell).arch)
            target_set_add(targets, cell_target(cell));
        for (guint j = 0; shipped_is_known(cell) && j < cell->shipped->len; j++) {
            g_autoptr(TargetSet) own = binary_targets(cell->shipped->pdata[j]);
            target_set_add_all(targets, own);
        }
        if (cell_gpu_arch(cell) && (!cell_target(cell).arch || suits(cell, cell_gpu_arch(cell))))
            target_set_add(gpus, target_of_arch(cell_gpu_arch(cell)));
    }
    for (guint i = 0; i < targets->len; i++) {
        const ArchFacts *facts = facts_arch(target_set_at(targets, i).arch);
        if (!facts || facts->products)
            target_set_add(gpus, target_of_arch(facts && facts->renamed ? facts->renamed
                                                                        : target_set_at(targets, i).arch));
    }
    /* Results do not say that the host is an Arm one, so a Jetson has a row only if it was asked for. */
    for (const ArchFacts *row = facts_archs; row->arch; row++)
        if (!row->tegra && load_choose(targets, 0, row->arch, 0, NULL) != LOAD_NO_IMAGE)
            target_set_add(gpus, target_of_arch(row->arch));
    if (load_choose(targets, 0, FACTS_FUTURE_ARCH, 0, NULL) != LOAD_NO_IMAGE)
        target_set_add(gpus, target_of_arch(FACTS_FUTURE_ARCH));
    return gpus;
}
