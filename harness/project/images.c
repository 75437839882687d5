#include "project/images.h"

#include <string.h>

#include "cuda/flags.h"

static TextList other_flags(const LoggedCall *call)
{
    g_autoptr(GPtrArray) kept = words_new();
    for (TextList word = call->words; *word; word += flag_read(word).length)
        if (flag_read(word).role != FLAG_ARCH && flag_read(word).role != FLAG_OUTPUT)
            flag_copy(kept, word, flag_read(word));
    return text_list_of(words_strv(kept));
}

static gboolean have_same_names(const KernelFigures *a, const KernelFigures *b)
{
    if (!a || !b || !a->name)
        return FALSE;
    for (; a->name && a->name == b->name; a++)
        b++;
    return a->name == b->name;
}

gboolean image_is_assembled_from(const Binary *image, const LoggedCall *call)
{
    gboolean same = FALSE;
    for (guint i = 0; call->cells->len && i < image->counts->len; i++) {
        const ImageCount *count = &g_array_index(image->counts, ImageCount, i);
        same |= !count->target.ptx &&
                have_same_names(count->kernels, g_array_index(call->cells, Cell, 0).build.kernels);
    }
    return same && flags_have(call->words, "-ptx");
}

void images_add_assembled(GArray *images, const LoggedCall *call, Binary *image)
{
    for (CallImage *each = (CallImage *)images->data; each < (CallImage *)images->data + images->len; each++)
        if (each->call->source == call->source && !each->binary->unknown &&
            strcmp(each->binary->kind, "PTX") == 0)
            each->binary->unknown = g_strdup("it counts as shipped, though it may only be a step to the "
                                             "cubins; `ships` can name the files");
    g_array_append_vals(images, &(CallImage){call, image}, 1);
}

/* Two for the same target are different builds of their source. */
static gboolean absorb(Binary *into, const Binary *binary)
{
    FatbinGroup *group = into->groups->pdata[0], *own = binary->groups->pdata[0];
    g_autoptr(TargetSet) more = target_set_subtract(own->targets, group->targets);
    if (more->len < own->targets->len)
        return FALSE;
    target_set_add_all(group->targets, own->targets);
    target_set_add_all(group->zstd, own->zstd);
    group->isa = MAX(group->isa, own->isa);
    return TRUE;
}

static void join(GArray *images, gboolean same_flags)
{
    CallImage *all = (CallImage *)images->data;
    for (guint i = 0; i < images->len; i++)
        for (guint j = 0; all[i].binary && j < i; j++)
            if (all[j].binary && all[j].call->source == all[i].call->source &&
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
