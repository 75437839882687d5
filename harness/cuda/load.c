#include "cuda/load.h"

#include "cuda/facts.h"

static gboolean is_tegra(int arch)
{
    const ArchFacts *facts = facts_arch(arch);
    return facts && facts->tegra;
}

/* An unknown arch is taken to join its major's family, as all but Tegra have. */
static int family_of(int arch)
{
    const ArchFacts *facts = facts_arch(arch);
    return facts ? facts->family : arch - arch % 10;
}

/* Thor is 10.1 to CUDA 12, and 11.0 since. */
static int newest_number(int arch)
{
    const ArchFacts *facts = facts_arch(arch);
    return facts && facts->renamed ? facts->renamed : arch;
}

static gboolean suits(Target target, int toolkit, int gpu_arch, int driver)
{
    if (newest_number(target.arch) == newest_number(gpu_arch))
        return TRUE;
    if (target.arch > gpu_arch || target.suffix == 'a')
        return FALSE;
    if (target.suffix == 'f')
        return family_of(target.arch) == family_of(gpu_arch);
    gboolean orin = gpu_arch == 87 && toolkit >= FACTS_ORIN_CUDA && (!driver || driver >= FACTS_ORIN_CUDA);
    return target.ptx ||
           (target.arch / 10 == gpu_arch / 10 && !is_tegra(target.arch) && (orin || !is_tegra(gpu_arch)));
}

/* Two toolkits may write the same ISA, and then the older one's driver reads the newer one's PTX. */
static gboolean ptx_too_new(int toolkit, int driver)
{
    const ToolkitFacts *writer = facts_toolkit(toolkit), *reader = facts_toolkit(driver);
    return writer && reader ? writer->ptx_isa > reader->ptx_isa : toolkit > driver;
}

Load load_predict(Target target, int toolkit, int gpu_arch, int driver)
{
    if (driver && driver / 1000 < toolkit / 1000)
        return LOAD_DRIVER_TOO_OLD;
    if (!suits(target, toolkit, gpu_arch, driver))
        return LOAD_NO_IMAGE;
    if (!target.ptx)
        return LOAD_CUBIN;
    return driver && ptx_too_new(toolkit, driver) ? LOAD_PTX_TOO_NEW : LOAD_JIT;
}

Load load_choose(const TargetSet *targets, int toolkit, int gpu_arch, int driver, Target *chosen)
{
    Target best = TARGET_HOST;
    for (guint i = 0; i < targets->len; i++) {
        Target target = target_set_at(targets, i);
        /* In a family, the `a` form comes first in the set and is the closer fit. */
        gboolean closer = target.arch > best.arch || best.suffix != 'a';
        if (suits(target, toolkit, gpu_arch, driver) &&
            (!best.arch || (target.ptx == best.ptx ? closer : best.ptx)))
            best = target;
    }
    if (chosen)
        *chosen = best;
    return best.arch ? load_predict(best, toolkit, gpu_arch, driver) : LOAD_NO_IMAGE;
}

char *load_name_uncovered(const TargetSet *targets, const TargetSet *gpus)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < gpus->len; i++) {
        int arch = target_set_at(gpus, i).arch;
        const ArchFacts *facts = facts_arch(arch);
        if (load_choose(targets, 0, arch, 0, NULL) != LOAD_NO_IMAGE)
            continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", facts_arch_name(arch));
        if (facts && facts->products)
            g_string_append_printf(names, " (%s)", facts->products);
    }
    return g_string_free(names, names->len == 0);
}

int load_cuda_number(const char *version)
{
    char *end;
    guint64 major = g_ascii_strtoull(version, &end, 10);
    guint64 minor = *end == '.' ? g_ascii_strtoull(end + 1, NULL, 10) : 0;
    return major < 1000 && minor < 100 ? (int)(major * 1000 + minor * 10) : 0;
}

int load_arch_number(const char *capability)
{
    int number = load_cuda_number(capability);
    return number / 1000 * 10 + number % 1000 / 10;
}
