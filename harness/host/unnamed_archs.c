#include "host/unnamed_archs.h"

#include "base/error.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/load.h"

Target unnamed_default_arch(const Toolkit *toolkit)
{
    const ToolkitFacts *facts = facts_toolkit(load_cuda_number(toolkit->version));
    return facts ? target_of_arch(facts->default_arch) : target_set_at(toolkit->targets, 0);
}

gboolean unnamed_archs_add(ArchList *list, const Driver *driver, int cuda, Target usual, GError **error)
{
    gboolean native = list->keywords & ARCH_NATIVE;
    list->keywords &= ~(guint)ARCH_NATIVE;
    driver_add_cubins(native ? driver : NULL, NULL, list->targets);
    if (native ? driver && driver->gpus->len : list->origins->len)
        return TRUE;
    const char *why = native ? "-arch=native finds no GPU" : "no arch flag";
    if (!usual.arch)
        return error_set(error, STATUS_ENVIRONMENT, "%s, and archproof does not know the default of CUDA %s",
                         why, facts_cuda_name(cuda));
    g_autofree char *source = g_strdup_printf("the default of nvcc %s (%s)", facts_cuda_name(cuda), why);
    const Target targets[] = {usual, target_as_ptx(usual)};
    for (gsize i = 0; i < G_N_ELEMENTS(targets); i++) {
        ArchOrigin origin = {targets[i], target_as_ptx(usual), text_intern(source)};
        target_set_add(list->targets, targets[i]);
        g_array_append_val(list->origins, origin);
    }
    return TRUE;
}
