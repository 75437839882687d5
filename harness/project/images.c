#include "project/images.h"

#include <string.h>

#include "cuda/flags.h"

#define SOURCE_KIND "source"

static TextList other_flags(const LoggedCall *call)
{
    g_autoptr(GPtrArray) kept = words_new();
    for (TextList word = call->words; *word; word += flag_read(word).length)
        if (flag_read(word).role != FLAG_ARCH && flag_read(word).role != FLAG_OUTPUT)
            flag_copy(kept, word, flag_read(word));
    return text_list_of(words_strv(kept));
}

gboolean image_may_come_from(const LoggedCall *call)
{
    return call->fatbins && call->cells->len &&
           (flags_have(call->words, "-ptx") || flags_have(call->words, "-dc") ||
            flags_are_relocatable(call->words));
}

static gboolean has_kernel(const KernelFigures *kernels, const char *name)
{
    while (kernels && kernels->name && kernels->name != name)
        kernels++;
    return kernels && kernels->name;
}

static const KernelFigures *kernels_of(const LoggedCall *call)
{
    return call->cells->len ? g_array_index(call->cells, Cell, 0).build.kernels : NULL;
}

/* A device link drops kernels that nothing launches, so one that no other source has is enough. */
static gboolean holds_kernels(const KernelFigures *held, const LoggedCall *call, const GArray *calls)
{
    gboolean all = kernels_of(call) && kernels_of(call)->name;
    for (const KernelFigures *kernel = kernels_of(call); kernel && kernel->name; kernel++) {
        gboolean tells = has_kernel(held, kernel->name);
        all &= tells;
        for (guint i = 0; tells && i < calls->len; i++) {
            const LoggedCall *other = &g_array_index(calls, LoggedCall, i);
            tells = other->source == call->source || !has_kernel(kernels_of(other), kernel->name);
        }
        if (tells)
            return TRUE;
    }
    return all;
}

gboolean image_is_assembled_from(const Binary *image, const LoggedCall *call, const GArray *calls)
{
    for (guint i = 0; i < image->counts->len; i++) {
        const ImageCount *count = &g_array_index(image->counts, ImageCount, i);
        if (!count->target.ptx && holds_kernels(count->kernels, call, calls))
            return TRUE;
    }
    return FALSE;
}

void images_add_assembled(GArray *images, CallImage image)
{
    for (guint i = 0; i < images->len; i++) {
        const CallImage *each = &g_array_index(images, CallImage, i);
        if (each->call->source == image.call->source && !each->binary->unknown &&
            strcmp(each->binary->kind, "PTX") == 0)
            each->binary->unknown = g_strdup("it counts as shipped, though it may only be a step to the "
                                             "cubins; `ships` can name the files");
    }
    g_array_append_val(images, image);
}

Binary *image_of_source(const LoggedCall *call, const char *name)
{
    g_autoptr(Binary) binary = binary_new(name);
    FatbinGroup *group = binary_add_group(binary, target_set_new(), target_set_new());
    binary->kind = SOURCE_KIND;
    binary->unknown =
        g_strdup("an nvcc call's output was not found, so its targets stand in; `ships` can name the file");
    gboolean has_kernels = FALSE;
    for (guint i = 0; i < call->cells->len; i++) {
        const Cell *cell = &g_array_index(call->cells, Cell, i);
        const ToolkitFacts *toolkit = facts_toolkit(binary->toolkit = cell_cuda(cell));
        has_kernels |= !cell->build.kernels || cell->build.kernels->name;
        target_set_add(group->targets, cell_target(cell));
        group->isa = cell_target(cell).ptx && toolkit ? toolkit->ptx_isa : group->isa;
    }
    return has_kernels ? g_steal_pointer(&binary) : NULL;
}

gboolean image_is_source(const Binary *image)
{
    return g_strcmp0(image->kind, SOURCE_KIND) == 0;
}

/* Two for the same target are different builds of their source. */
static gboolean absorb(Binary *into, Binary *binary)
{
    FatbinGroup *group = into->groups->pdata[0], *own = binary->groups->pdata[0];
    g_autoptr(TargetSet) more = target_set_subtract(own->targets, group->targets);
    if (more->len < own->targets->len)
        return FALSE;
    target_set_add_all(group->targets, own->targets);
    target_set_add_all(group->zstd, own->zstd);
    group->isa = MAX(group->isa, own->isa);
    into->unknown = into->unknown ?: g_steal_pointer(&binary->unknown);
    return TRUE;
}

static void join(GArray *images, gboolean same_flags)
{
    CallImage *all = (CallImage *)images->data;
    for (guint i = 0; i < images->len; i++)
        for (guint j = 0; all[i].binary && j < i; j++)
            if (all[j].binary && all[j].call->source == all[i].call->source &&
                all[j].sources == all[i].sources &&
                (!same_flags || other_flags(all[j].call) == other_flags(all[i].call)) &&
                absorb(all[j].binary, all[i].binary))
                g_clear_pointer(&all[i].binary, binary_free);
}

/* A macro may tell two builds apart, or only go with the arch. */
void images_join(GArray *images, GPtrArray *binaries)
{
    join(images, TRUE);
    join(images, FALSE);
    for (guint i = 0; i < images->len; i++)
        if (g_array_index(images, CallImage, i).binary)
            g_ptr_array_add(binaries, g_array_index(images, CallImage, i).binary);
}
