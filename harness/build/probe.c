#include "build/probe.h"

#include "cuda/load.h"

Unit *probe_new(const Unit *unit, TargetSet *targets)
{
    Unit *probe = g_memdup2(unit, sizeof *unit);
    probe->targets = targets;
    probe->sources = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < unit->sources->len; i++) {
        Source *source = g_memdup2(unit->sources->pdata[i], sizeof *source);
        source->written = NULL;
        g_ptr_array_add(probe->sources, source);
    }
    return probe;
}

TargetSet *probe_rare_arch(const Unit *unit, const TargetSet *had, GHashTable *counts, int gpu_arch)
{
    g_autoptr(TargetSet) viable = order_viable_targets(unit), open = target_set_subtract(viable, had);
    g_autoptr(TargetSet) chosen = target_set_new();
    Target rarest = TARGET_HOST, runnable = TARGET_HOST;
    guint fewest = G_MAXUINT;
    for (guint i = 0; i < open->len; i++) {
        Target arch = target_as_cubin(target_set_at(open, i % 2 ? open->len - 1 - i / 2 : i / 2));
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, target_name(arch)));
        rarest = count < fewest ? arch : rarest;
        fewest = MIN(fewest, count);
    }
    if (rarest.arch) {
        g_hash_table_insert(counts, (char *)target_name(rarest), GUINT_TO_POINTER(fewest + 1));
        order_add_arch(chosen, unit, rarest);
    }
    if (gpu_arch && load_choose(viable, 0, gpu_arch, 0, &runnable) != LOAD_NO_IMAGE)
        order_add_arch(chosen, unit, runnable);
    return target_set_subtract(chosen, had);
}

TargetSet *probe_ends(const Unit *unit, const TargetSet *had)
{
    g_autoptr(TargetSet) viable = order_viable_targets(unit), chosen = target_set_new();
    if (viable->len) {
        order_add_arch(chosen, unit, target_set_at(viable, 0));
        order_add_arch(chosen, unit, target_set_at(viable, viable->len - 1));
    }
    return target_set_subtract(chosen, had);
}
