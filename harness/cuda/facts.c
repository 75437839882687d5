#include "cuda/facts.h"

#include <string.h>

#include <stdlib.h>

#include "base/text.h"

const ArchFacts facts_archs[] = {
#define ARCH(...) {__VA_ARGS__},
#include "cuda/facts.def"
    {0},
};

const ToolkitFacts facts_toolkits[] = {
#define TOOLKIT(...) {__VA_ARGS__},
#include "cuda/facts.def"
    {0},
};

#define NEWEST_ARCH (facts_archs[G_N_ELEMENTS(facts_archs) - 2].arch)

const ArchFacts *facts_arch(int arch)
{
    for (const ArchFacts *row = facts_archs; row->arch; row++)
        if (row->arch == arch)
            return row;
    return NULL;
}

const ToolkitFacts *facts_toolkit(int cuda)
{
    for (const ToolkitFacts *row = facts_toolkits; row->cuda; row++)
        if (row->cuda == cuda)
            return row;
    return NULL;
}

const ToolkitFacts *facts_newest_toolkit(void)
{
    return &facts_toolkits[G_N_ELEMENTS(facts_toolkits) - 2];
}

static const char *dotted(int major, int minor)
{
    char name[24];
    g_snprintf(name, sizeof name, "%d.%d", major, minor);
    return text_intern(name);
}

const char *facts_cuda_name(int cuda)
{
    return dotted(cuda / 1000, cuda % 1000 / 10);
}

const char *facts_arch_name(int arch)
{
    return dotted(arch / 10, arch % 10);
}

const char *facts_generation(int arch)
{
    const ArchFacts *facts = facts_arch(arch);
    return facts && facts->generation ? facts->generation : "";
}

const char *facts_products(int arch)
{
    const ArchFacts *facts = facts_arch(arch);
    return facts && facts->products ? facts->products : arch == FACTS_FUTURE_ARCH ? "future GPUs" : "";
}

const char *facts_best_known(int arch)
{
    g_autofree char *name = g_strndup(facts_products(arch), strcspn(facts_products(arch), ","));
    return text_intern(name);
}

int facts_first_toolkit(Target target)
{
    const ArchFacts *row = facts_arch(target.arch);
    if (!row)
        return 0;
    return target.suffix == 'a' ? row->a_added : target.suffix == 'f' ? row->f_added : row->added;
}

int facts_last_toolkit(Target target)
{
    const ArchFacts *arch = facts_arch(target.arch);
    int last = 0;
    for (const ToolkitFacts *row = facts_toolkits; arch && row->cuda && row->cuda < arch->dropped; row++)
        last = row->cuda;
    return last;
}

TargetSet *facts_toolkit_targets(int cuda)
{
    if (!facts_toolkit(cuda))
        return NULL;
    TargetSet *targets = target_set_new();
    for (const ArchFacts *row = facts_archs; row->arch; row++)
        for (int form = 0; form < 3; form++) {
            Target cubin = {(guint16)row->arch, "\0af"[form], 0};
            if (facts_refusal(cuda, cubin, NULL) != REFUSAL_NONE)
                continue;
            target_set_add(targets, cubin);
            target_set_add(targets, target_as_ptx(cubin));
        }
    return targets;
}

/* The same target under the number that this toolkit has for its GPU. */
static Target name_under(int cuda, Target target)
{
    for (const ArchFacts *row = facts_archs; row->arch; row++) {
        Target before = {(guint16)row->arch, target.suffix, target.ptx};
        if (row->renamed && target.arch == row->arch && cuda >= row->dropped)
            return (Target){(guint16)row->renamed, target.suffix, target.ptx};
        if (target.arch == row->renamed && cuda < row->dropped && cuda >= facts_first_toolkit(before))
            return before;
    }
    return target;
}

static Refusal find_refusal(int cuda, Target target)
{
    if (!target.arch)
        return REFUSAL_NONE;
    if (!facts_target_known(target, NULL)) {
        if (!facts_target_plausible(target))
            return REFUSAL_NO_SUCH_ARCH;
        return cuda > facts_newest_toolkit()->cuda ? REFUSAL_NONE : REFUSAL_TOO_NEW;
    }
    if (name_under(cuda, target).arch != target.arch)
        return REFUSAL_RENAMED;
    int dropped = facts_arch(target.arch)->dropped;
    if (dropped && cuda >= dropped)
        return REFUSAL_DROPPED;
    return cuda < facts_first_toolkit(target) ? REFUSAL_TOO_NEW : REFUSAL_NONE;
}

static char *word_refusal(Refusal refusal, int cuda, Target target)
{
    const char *toolkit = facts_cuda_name(cuda), *name = target_name(target);
    Target other = name_under(cuda, target);
    int first = facts_first_toolkit(target);
    switch (refusal) {
    case REFUSAL_DROPPED:
        return g_strdup_printf("CUDA %s dropped %s; the last toolkit that builds it is %s",
                               facts_cuda_name(facts_arch(target.arch)->dropped), name,
                               facts_cuda_name(facts_last_toolkit(target)));
    case REFUSAL_TOO_NEW:
        if (!first)
            return g_strdup_printf("CUDA %s is too old for %s, as is every toolkit that archproof knows",
                                   toolkit, name);
        return g_strdup_printf("CUDA %s is too old for %s; the first toolkit that builds it is %s", toolkit,
                               name, facts_cuda_name(first));
    case REFUSAL_RENAMED:
        if (cuda < first)
            return g_strdup_printf("CUDA %s knows %s as %s; it was renamed in %s", toolkit, name,
                                   target_name(other), facts_cuda_name(first));
        return g_strdup_printf("CUDA %s renamed %s to %s", facts_cuda_name(facts_arch(target.arch)->dropped),
                               name, target_name(other));
    case REFUSAL_NO_SUCH_ARCH:
        facts_target_known(target, &other);
        return g_strdup_printf("no known toolkit has %s; the nearest is %s", name, target_name(other));
    default:
        return g_strdup_printf("CUDA %s does not accept %s", toolkit, name);
    }
}

Refusal facts_refusal(int cuda, Target target, char **sentence)
{
    Refusal refusal = find_refusal(cuda, target);
    if (sentence)
        *sentence = word_refusal(refusal, cuda, target);
    return refusal;
}

gboolean facts_target_known(Target target, Target *nearest)
{
    if (!target.arch || facts_first_toolkit(target))
        return TRUE;
    Target best = {0, 0, target.ptx};
    for (const ArchFacts *row = facts_archs; row->arch; row++)
        if (row->added && (!best.arch || abs(row->arch - target.arch) < abs(best.arch - target.arch)))
            best.arch = (guint16)row->arch;
    if (facts_first_toolkit((Target){best.arch, target.suffix, 0}))
        best.suffix = target.suffix;
    if (nearest)
        *nearest = best;
    return FALSE;
}

gboolean facts_target_plausible(Target target)
{
    /* Majors from the first with families on still gain members. Far higher numbers are __CUDA_ARCH__
     * values, such as 800. */
    return facts_target_known(target, NULL) || (target.arch >= 100 && target.arch < NEWEST_ARCH + 100);
}

int facts_cuda_of_driver(int branch)
{
    int cuda = 0;
    for (const ToolkitFacts *row = facts_toolkits; row->cuda && row->driver <= branch; row++)
        cuda = row->cuda;
    return cuda;
}

int facts_driver_of_cuda(int cuda)
{
    const ToolkitFacts *row = facts_toolkit(cuda);
    return row ? row->driver : 0;
}

int facts_oldest_driver(int cuda)
{
    /* Before CUDA 11, each toolkit needs its own branch. */
    return facts_driver_of_cuda(cuda < 11000 ? cuda : cuda - cuda % 1000);
}

int facts_cuda_of_ptx_isa(int ptx_isa)
{
    const ToolkitFacts *row = facts_toolkits;
    while (row->cuda && row->ptx_isa < ptx_isa)
        row++;
    return row->cuda;
}
