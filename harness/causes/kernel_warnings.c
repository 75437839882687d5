#include "causes/kernel_warnings.h"

static int compare_name(const void *name, const void *kernel)
{
    return strcmp(name, ((const KernelFigures *)kernel)->name);
}

/* A bound that the kernel declares is the author's choice, and may well differ by target. */
static gboolean is_weaker(WeakKernel *weak, Target target, const KernelFigures *there)
{
    const KernelFigures *here = weak->kernel;
    if (there->body != PTX_BODY_WORKS)
        return FALSE;
    weak->weakness = here->body == PTX_BODY_WORKS   ? WEAK_BLOCK
                     : here->body == PTX_BODY_EMPTY ? WEAK_EMPTY
                                                    : WEAK_TRAPS;
    if (weak->weakness != WEAK_BLOCK)
        return TRUE;
    weak->block = kernel_largest_block(here, target.arch);
    weak->larger_block = kernel_largest_block(there, weak->other.arch);
    return weak->block && weak->block < weak->larger_block && weak->block != here->launch_bound;
}

GArray *kernel_warnings_find(const TargetSet *targets, const KernelFigures *const *kernels, guint index)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(WeakKernel));
    const KernelFigures *own = kernels[index];
    gsize count = 0;
    while (own && own[count].name)
        count++;
    g_autofree gboolean *seen = g_new0(gboolean, count);
    for (guint i = 0; count > 0 && i < targets->len; i++)
        for (const KernelFigures *there = kernels[i]; there && there->name; there++) {
            WeakKernel weak = {.kernel = bsearch(there->name, own, count, sizeof *own, compare_name),
                               .other = target_set_at(targets, i)};
            if (weak.kernel && !seen[weak.kernel - own] &&
                is_weaker(&weak, target_set_at(targets, index), there)) {
                seen[weak.kernel - own] = TRUE;
                g_array_append_val(found, weak);
            }
        }
    return found;
}

char *kernel_warning_describe(const WeakKernel *weak, guint others)
{
    GString *text = g_string_new(NULL);
    if (weak->weakness == WEAK_BLOCK)
        g_string_printf(
            text,
            "kernel %s uses %d registers for this target, so a block can have %d threads, but %d for %s",
            weak->kernel->name, weak->kernel->registers, weak->block, weak->larger_block,
            target_name(weak->other));
    else
        g_string_printf(text, "kernel %s %s for this target, but not for %s", weak->kernel->name,
                        weak->weakness == WEAK_EMPTY ? "is empty" : "only traps", target_name(weak->other));
    if (others)
        g_string_append_printf(text, " (and %u more of that template)", others);
    return g_string_free(text, FALSE);
}

/* A template may have hundreds of instances, so those that differ in one way share a warning. */
static gboolean are_alike(const WeakKernel *a, const WeakKernel *b)
{
    return a->weakness == b->weakness && target_compare(a->other, b->other) == 0 &&
           strncmp(a->kernel->name, b->kernel->name, strcspn(a->kernel->name, "<") + 1) == 0;
}

void kernel_warnings_add(const TargetSet *targets, const KernelFigures *const *kernels, guint index,
                         Cell *cell)
{
    g_autoptr(GArray) found = kernel_warnings_find(targets, kernels, index);
    for (guint first = 0, end = 0; first < found->len; first = end) {
        const WeakKernel *weak = &g_array_index(found, WeakKernel, first);
        while (end < found->len && are_alike(weak, &g_array_index(found, WeakKernel, end)))
            end++;
        g_autofree char *warning = kernel_warning_describe(weak, end - first - 1);
        cell_warn(cell, warning);
        text_list_add(&cell->kernel_warnings, warning);
    }
}
