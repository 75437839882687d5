#include "inspect/coverage.h"

#include "base/text.h"
#include "cuda/dialect.h"
#include "cuda/facts.h"
#include "cuda/load.h"

/* Kepler has a row only in a file that is built for it. */
#define OLDEST_USUAL_GPU 50

/* What an image asks of the driver. Drivers from `from` up to `sure` may or may not do. */
typedef struct {
    enum { NEED_NOTHING, NEED_RUNTIME, NEED_ZSTD, NEED_PTX, NEED_CONCAT } what;
    int from, sure;
} DriverNeed;

/* What a GPU and its driver make of a group. */
typedef struct {
    Reach reach;   /* never REACH_PARTLY */
    Target target; /* the image that the driver picks, or TARGET_HOST */
    int isa;
    DriverNeed need; /* the highest that the driver does not surely meet */
    gboolean relinked;
} Choice;

/* Counts of fatbins, and the choices that best explain them. */
typedef struct {
    guint loaded, excused, missed, missed_specific, doubtful;
    Choice jit;                  /* with the newest PTX, if any is compiled */
    Choice failure;              /* one that is the driver's or the JIT's fault, if there is any such */
    const FatbinGroup *left_out; /* of a device link, if any is */
} LoadCount;

int coverage_first_driver(int gpu)
{
    const ArchFacts *facts = facts_arch(gpu);
    if (gpu == FACTS_FUTURE_ARCH)
        return G_MAXINT;
    return facts ? facts->added : 0;
}

static Target target_for(const Binary *binary, const TargetSet *targets, int gpu, int driver)
{
    Target target;
    load_choose(targets, binary->toolkit, gpu, driver, &target);
    return target;
}

static Target image_for(const Binary *binary, const FatbinGroup *group, int gpu)
{
    return target_for(binary, group->targets, gpu, 0);
}

static Reach reach_under(DriverNeed need, int driver)
{
    if (!driver || driver >= need.sure)
        return REACH_CUBIN;
    return driver >= need.from || driver == CUDA_PAST_TABLE ? REACH_UNKNOWN : REACH_NONE;
}

static Choice choose_image(const Binary *binary, const FatbinGroup *group, int gpu, Conditions conditions)
{
    Choice choice = {.target = target_for(binary, group->targets, gpu, conditions.driver),
                     .isa = group->isa,
                     .relinked = group->role == ROLE_INPUT};
    if (!choice.target.arch)
        return choice;
    choice.reach = !choice.target.ptx && !choice.relinked ? REACH_CUBIN
                   : conditions.no_jit                    ? REACH_NONE
                                                          : REACH_JIT;

    /* One runtime serves a whole file, so its major version binds every image. */
    int runtime = binary->toolkit - binary->toolkit % 1000;
    int ptx = choice.target.ptx ? facts_cuda_of_ptx_isa(group->isa) : 1;
    int zstd = target_set_has(group->zstd, choice.target) ? FACTS_ZSTD_CUDA : 0;
    const DriverNeed needs[] = {
        {NEED_RUNTIME, runtime, runtime},
        {NEED_ZSTD, zstd, zstd},
        {NEED_PTX, ptx ? ptx : CUDA_PAST_TABLE, ptx ? ptx : G_MAXINT},
        {NEED_CONCAT, 0, group->concat ? FACTS_CONCAT_CUDA : 0},
    };
    for (const DriverNeed *need = needs; need < needs + G_N_ELEMENTS(needs); need++) {
        Reach reach = reach_under(*need, conditions.driver);
        if (reach < choice.reach ||
            (reach == choice.reach && choice.need.what && need->sure >= choice.need.sure)) {
            choice.reach = reach;
            choice.need = *need;
        }
    }
    return choice;
}

/* Where a link's own cubins do not suit, the driver links again those inputs that have an image. Cubins in
 * only some of them are no sign of that: the device runtime is an input, with cubins for every arch. */
static gboolean links_again(const Binary *binary, int gpu)
{
    gboolean needed = FALSE, has_ptx = FALSE;
    guint inputs = 0, suited = 0;
    for (guint i = 0; i < binary->groups->len; i++) {
        const FatbinGroup *group = binary->groups->pdata[i];
        if (group->role == ROLE_LINKED) {
            needed |= !image_for(binary, group, gpu).arch;
        } else if (group->role == ROLE_INPUT) {
            Target target = image_for(binary, group, gpu);
            inputs++;
            suited += target.arch != 0;
            has_ptx |= target.ptx;
        }
    }
    return needed && (has_ptx || (inputs > 0 && suited == inputs));
}

/* nvlink only warns of an input that has nothing for an arch that it links for, and leaves its kernels out.
 */
static gboolean is_left_out(const Binary *binary, const FatbinGroup *input, int gpu)
{
    const TargetSet *links = binary->link_targets;
    if (input->role != ROLE_INPUT || input->has_lto || !input->targets->len || !links->len)
        return FALSE;
    Target link = target_for(binary, links, gpu, 0);
    if (link.arch)
        return !image_for(binary, input, link.arch).arch;
    for (guint i = 0; i < links->len; i++)
        if (image_for(binary, input, target_set_at(links, i).arch).arch)
            return FALSE;
    return TRUE;
}

/* A link and its inputs are the same code, so only one of them counts. */
static gboolean group_counts(const Binary *binary, const FatbinGroup *group, int gpu, gboolean again)
{
    if (group->role == ROLE_INPUT)
        return again || is_left_out(binary, group, gpu);
    return group->role == ROLE_PLAIN || !again || image_for(binary, group, gpu).arch;
}

static Conditions conditions_for(int gpu, Conditions conditions)
{
    int first = coverage_first_driver(gpu);
    conditions.driver = conditions.driver == 0 || first == G_MAXINT ? 0 : MAX(conditions.driver, first);
    return conditions;
}

static Choice try_group(const Binary *binary, const FatbinGroup *group, int gpu, Conditions conditions,
                        gboolean again)
{
    if (binary->never_linked || (group->role == ROLE_INPUT && !again))
        return (Choice){0};
    return choose_image(binary, group, gpu, conditions_for(gpu, conditions));
}

/* `picked` may be NULL, and gets the images that load. */
static LoadCount try_groups(const Binary *binary, int gpu, Conditions conditions, TargetSet *picked)
{
    LoadCount tried = {0};
    gboolean again = links_again(binary, gpu);
    for (guint i = 0; i < binary->groups->len; i++) {
        const FatbinGroup *group = binary->groups->pdata[i];
        if (!group_counts(binary, group, gpu, again))
            continue;
        Choice choice = try_group(binary, group, gpu, conditions, again);
        if (choice.reach >= REACH_JIT) {
            tried.loaded += group->fatbins;
            if (choice.reach == REACH_JIT &&
                (!tried.jit.target.ptx || (choice.target.ptx && choice.isa >= tried.jit.isa)))
                tried.jit = choice;
            /* Among inputs, PTX is what tells; the cubins may be the device runtime's. */
            if (picked && (!choice.relinked || choice.target.ptx))
                target_set_add(picked, choice.target);
            continue;
        }
        guint *count = choice.reach == REACH_UNKNOWN ? &tried.doubtful : &tried.missed;
        *(group->accepted ? &tried.excused : count) += group->fatbins;
        tried.missed_specific += !group->accepted && !choice.reach && group->specific ? group->fatbins : 0;
        if (choice.target.arch && choice.need.sure >= tried.failure.need.sure)
            tried.failure = choice;
        if (group->role == ROLE_INPUT && !again)
            tried.left_out = group;
    }
    if (picked && tried.jit.relinked)
        target_set_add(picked, tried.jit.target);
    return tried;
}

static Reach reach_of(const LoadCount *tried)
{
    if (tried->loaded + tried->doubtful == 0)
        return REACH_NONE;
    if (tried->missed + tried->doubtful > 0)
        return tried->missed ? REACH_PARTLY : REACH_UNKNOWN;
    return tried->jit.reach == REACH_JIT ? REACH_JIT : REACH_CUBIN;
}

Reach coverage_reach(const Binary *binary, int gpu, Conditions conditions)
{
    LoadCount tried = try_groups(binary, gpu, conditions, NULL);
    return reach_of(&tried);
}

static void append_driver(GString *text, int cuda)
{
    if (facts_driver_of_cuda(cuda))
        g_string_append_printf(text, " needs driver %d", facts_driver_of_cuda(cuda));
    else
        g_string_append(text, " needs a driver newer than any that archproof knows");
}

static void append_failure(GString *text, Choice failure)
{
    const char *name = target_name(failure.target);
    switch (failure.need.what) {
    case NEED_NOTHING:
        g_string_append_printf(text, "%s needs the JIT", name);
        return;
    case NEED_RUNTIME:
        g_string_append_printf(text, "CUDA %d", failure.need.from / 1000);
        break;
    case NEED_ZSTD:
        g_string_append(text, "--compress-mode packed it with zstd, which");
        break;
    case NEED_PTX:
        g_string_append_printf(text, "%s is PTX %d.%d, which", name, failure.isa / 10, failure.isa % 10);
        break;
    case NEED_CONCAT:
        g_string_append_printf(text,
                               "it was built with --concat, which is not known to load before driver %d",
                               facts_driver_of_cuda(failure.need.sure));
        return;
    }
    append_driver(text, failure.need.from);
    g_string_append(text, failure.reach == REACH_UNKNOWN ? "; whether this one will do is unknown" : "");
}

static void append_wrong_link(GString *text, const Binary *binary, const FatbinGroup *input)
{
    g_autofree char *linked = arch_list_names(binary->link_targets),
                    *compiled = arch_list_names(input->targets);
    g_string_append_printf(text,
                           "the device link is for the wrong arch: it is for %s, and an object in it has %s",
                           linked, compiled);
}

static void append_nothing_suits(GString *text, const Binary *binary, int gpu)
{
    g_autoptr(TargetSet) targets = binary_targets(binary);
    Target nearest = TARGET_HOST;
    for (guint i = 0; i < targets->len && target_set_at(targets, i).arch <= gpu; i++)
        if (target_set_at(targets, i).arch > nearest.arch)
            nearest = target_set_at(targets, i);
    if (!nearest.arch)
        g_string_append(text, "older than every target");
    else if (gpu == FACTS_FUTURE_ARCH)
        g_string_append(text, "no plain PTX");
    else
        g_string_append_printf(text, "%s does not load on it, and no PTX does", target_name(nearest));
}

static void append_picks(GString *text, const TargetSet *picked, const LoadCount *tried)
{
    g_autofree char *names = arch_list_names(picked);
    g_string_append(text, names);
    if (tried->jit.target.ptx)
        g_string_append_printf(text, ", PTX %d.%d", tried->jit.isa / 10, tried->jit.isa % 10);
    if (tried->jit.relinked)
        g_string_append(text, ", linked as it loads");
    if (tried->excused)
        g_string_append_printf(text, "; %u accepted as missing", tried->excused);
}

char *coverage_reason(const Binary *binary, int gpu, Conditions conditions)
{
    if (binary->never_linked)
        return g_strdup(
            "its relocatable code was never device-linked; link it with nvcc, or add `nvcc -dlink`");
    g_autoptr(TargetSet) picked = target_set_new();
    LoadCount tried = try_groups(binary, gpu, conditions, picked);
    GString *text = g_string_new(NULL);
    Reach reach = reach_of(&tried);
    if (reach == REACH_PARTLY) {
        g_string_printf(text, "misses %u of %u fatbins", tried.missed,
                        tried.loaded + tried.excused + tried.missed + tried.doubtful);
        if (tried.missed_specific)
            g_string_append_printf(text, " (%u arch-specific)", tried.missed_specific);
        g_string_append(text, tried.failure.target.arch || tried.left_out ? "; " : "");
    }
    if (reach >= REACH_JIT)
        append_picks(text, picked, &tried);
    else if (tried.left_out)
        append_wrong_link(text, binary, tried.left_out);
    else if (tried.failure.target.arch)
        append_failure(text, tried.failure);
    else if (reach == REACH_NONE)
        append_nothing_suits(text, binary, gpu);

    int driver = conditions_for(gpu, conditions).driver;
    if (reach != REACH_NONE && driver > conditions.driver) {
        g_string_append(text, "; the GPU itself");
        append_driver(text, driver);
    }
    return g_string_free(text, FALSE);
}

int coverage_oldest_driver(const Binary *binary, int gpu, gboolean no_jit)
{
    guint most = try_groups(binary, gpu, (Conditions){0, no_jit}, NULL).loaded;
    for (const ToolkitFacts *row = facts_toolkits; most > 0 && facts_arch(gpu) && row->cuda; row++)
        if (row->cuda >= coverage_first_driver(gpu) &&
            try_groups(binary, gpu, (Conditions){row->cuda, no_jit}, NULL).loaded == most)
            return row->driver;
    return 0;
}

static gboolean group_fails(const Binary *binary, const FatbinGroup *group, int gpu, Conditions conditions)
{
    gboolean again = links_again(binary, gpu);
    return group_counts(binary, group, gpu, again) && !try_group(binary, group, gpu, conditions, again).reach;
}

gboolean coverage_misses(const Binary *binary, const FatbinGroup *group, int gpu, Conditions conditions)
{
    return group_fails(binary, group, gpu, conditions) &&
           coverage_reach(binary, gpu, conditions) != REACH_NONE;
}

void coverage_mark_holes(Binary *binary, Conditions conditions)
{
    g_autoptr(TargetSet) gpus = coverage_gpus(binary, NULL);
    for (guint i = 0; i < gpus->len; i++) {
        int gpu = target_set_at(gpus, i).arch;
        if (coverage_reach(binary, gpu, conditions) == REACH_NONE)
            continue;
        for (guint j = 0; j < binary->groups->len; j++) {
            FatbinGroup *group = binary->groups->pdata[j];
            group->hole |= group_fails(binary, group, gpu, conditions);
        }
    }
}

TargetSet *coverage_gpus(const Binary *binary, const TargetSet *more)
{
    TargetSet *gpus = target_set_new();
    gboolean x86 = g_strcmp0(binary->machine, "x86-64") == 0;
    for (const ArchFacts *row = facts_archs; row->arch; row++)
        if (row->products && row->arch >= OLDEST_USUAL_GPU && !row->renamed && !(x86 && row->tegra))
            target_set_add(gpus, target_of_arch(row->arch));
    g_autoptr(TargetSet) targets = binary_targets(binary);
    if (more)
        target_set_add_all(targets, more);
    for (guint i = 0; i < targets->len; i++)
        target_set_add(gpus, target_of_arch(target_set_at(targets, i).arch));
    target_set_add(gpus, target_of_arch(FACTS_FUTURE_ARCH));
    return gpus;
}

static gboolean table_changes(const Binary *binary, const TargetSet *gpus, Conditions before,
                              Conditions after)
{
    for (guint i = 0; i < gpus->len; i++) {
        int gpu = target_set_at(gpus, i).arch;
        if (coverage_reach(binary, gpu, before) != coverage_reach(binary, gpu, after))
            return TRUE;
    }
    return FALSE;
}

GArray *coverage_drivers(const Binary *binary, const TargetSet *gpus, gboolean no_jit)
{
    GArray *drivers = g_array_new(FALSE, FALSE, sizeof(int));
    Conditions last = {0, no_jit};
    for (const ToolkitFacts *row = facts_toolkits; row->cuda; row++) {
        Conditions now = {row->cuda, no_jit};
        if (last.driver ? table_changes(binary, gpus, last, now)
                        : row->cuda / 1000 >= binary->toolkit / 1000) {
            g_array_append_val(drivers, now.driver);
            last = now;
        }
    }
    /* The code may be newer than every driver in the tables. */
    if (!last.driver || table_changes(binary, gpus, last, (Conditions){0, no_jit}))
        g_array_append_vals(drivers, &(int){0}, 1);
    return drivers;
}

const char *reach_name(Reach reach)
{
    return (const char *[]){"no", "partly", "unknown", "jit", "cubin"}[reach];
}

char *gpu_names(const TargetSet *some, const TargetSet *all)
{
    g_autoptr(GPtrArray) runs = words_new();
    for (guint i = 0; i < all->len; i++) {
        guint first = i;
        if (!target_set_has(some, target_set_at(all, i)))
            continue;
        while (i + 1 < all->len && target_set_has(some, target_set_at(all, i + 1)))
            i++;
        const char *from = gpu_name(target_set_at(all, first).arch),
                   *to = gpu_name(target_set_at(all, i).arch);
        if (i == first)
            words_add(runs, from, NULL);
        else if (target_set_at(all, i).arch == FACTS_FUTURE_ARCH)
            words_printf(runs, "%s and later", from);
        else
            words_printf(runs, "%s%s%s", from, i == first + 1 ? ", " : " to ", to);
    }
    return words_join(", ", runs);
}

const char *gpu_name(int gpu)
{
    return gpu == FACTS_FUTURE_ARCH ? "future" : facts_arch_name(gpu);
}
