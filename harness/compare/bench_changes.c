#include "compare/bench_changes.h"

#include <math.h>

#include "report/wording.h"
#include "results/same_work.h"

enum { NAMED_KERNELS = 4 };

static gboolean has_shape(const Shape *shapes, const Shape *shape)
{
    for (; shapes->grid; shapes++)
        if (shapes->grid == shape->grid && shapes->block == shape->block)
            return TRUE;
    return FALSE;
}

/* The shape with the most time, of those that `others` lacks if there are any. */
static const Shape *telling_shape(const Shape *shapes, const Shape *others, gboolean *own)
{
    const Shape *best = shapes;
    *own = !has_shape(others, best);
    for (; shapes->grid; shapes++) {
        gboolean alone = !has_shape(others, shapes);
        if (alone > *own ||
            (alone == *own && shapes->launches * shapes->mean_ms > best->launches * best->mean_ms))
            best = shapes;
        *own |= alone;
    }
    return best;
}

static void add_figure(GPtrArray *parts, const char *name, int before, int after, const char *unit)
{
    if (before != after)
        words_printf(parts, "%s %d%s -> %d%s", name, before, unit, after, unit);
}

static void add_size(GPtrArray *parts, const char *name, const char *before, const char *after)
{
    g_autofree char *was = wording_dimensions(before), *is = wording_dimensions(after);
    if (before != after)
        words_printf(parts, "%s %s -> %s", name, was, is);
}

static void describe_shapes(GPtrArray *parts, const Shape *before, const Shape *after)
{
    gboolean lost, gained;
    const Shape *was = telling_shape(before, after, &lost), *is = telling_shape(after, before, &gained);
    if (!lost || !gained) {
        /* The same shape on both sides, if they have one. */
        const Shape *kept = lost ? is : was;
        for (const Shape *shape = lost ? before : after; shape->grid; shape++)
            if (shape->grid == kept->grid && shape->block == kept->block)
                *(lost ? &was : &is) = shape;
    }
    add_figure(parts, "registers", was->registers, is->registers, "");
    add_figure(parts, "shared bytes", was->shared_bytes, is->shared_bytes, "");
    if (was->occupancy && is->occupancy)
        add_figure(parts, "occupancy", was->occupancy, is->occupancy, "%");
    add_size(parts, "grid", was->grid, is->grid);
    add_size(parts, "block", was->block, is->block);
    words_add(parts, lost == gained ? NULL : lost ? "fewer launch shapes" : "more launch shapes", NULL);
}

static char *describe_kernel(const Cell *before, const Cell *after)
{
    const Bench *was = &before->bench, *is = &after->bench;
    g_autoptr(GPtrArray) parts = words_new();
    gboolean knows_code = was->code && is->code;
    if (knows_code && strcmp(was->code, is->code) != 0)
        words_add(parts, "machine code", NULL);
    if (knows_code)
        add_figure(parts, "stack and spill bytes", was->stack_bytes, is->stack_bytes, "");
    if (was->shapes && was->shapes->grid && is->shapes && is->shapes->grid)
        describe_shapes(parts, was->shapes, is->shapes);
    double launches = same_work(before, after).launches;
    if (fabs(launches - 1) > 0.1)
        words_printf(parts, "%.2g times the launches", launches);
    g_autofree char *changes = words_join(", ", parts), *share = wording_share(is->share);
    return g_strdup_printf("%s of the whole; %s", share,
                           *changes     ? changes
                           : knows_code ? "the same machine code and shapes"
                                        : "the same shapes");
}

static char *describe_whole(const Cell *before, const Cell *after)
{
    g_autoptr(GArray) kernels = same_work_by_kernel(before, after);
    g_autoptr(GPtrArray) parts = words_new();
    Work whole = same_work(before, after);
    for (guint i = 0; i < MIN(kernels->len, NAMED_KERNELS); i++) {
        const KernelWork *kernel = &g_array_index(kernels, KernelWork, i);
        double change = (kernel->work.after_ms - kernel->work.before_ms) / whole.before_ms;
        const char *name = strchr(kernel->kernel, ' ');
        if (fabs(change) >= fmax(0.001, 0.1 * fabs(whole.after_ms / whole.before_ms - 1)))
            words_printf(parts, "%+.1f%% from %s%s", 100 * change, name ? name + 1 : kernel->kernel,
                         kernel->work.before_ms <= 0   ? " (new)"
                         : kernel->work.after_ms <= 0  ? " (gone)"
                         : kernel->work.launches > 1.1 ? " (more launches)"
                         : kernel->work.launches < 0.9 ? " (fewer launches)"
                                                       : "");
    }
    return words_join(", ", parts);
}

char *bench_change_describe(const Cell *before, const Cell *after)
{
    return g_strdelimit((after->kind == KIND_BENCH ? describe_whole : describe_kernel)(before, after), "\t",
                        ' ');
}
