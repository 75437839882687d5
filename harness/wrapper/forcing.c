#include "wrapper/forcing.h"

#include <string.h>

#include "base/text.h"
#include "cuda/dialect.h"
#include "cuda/flags.h"
#include "wrapper/at_hand.h"
#include "wrapper/split.h"
#include "wrapper/tree_parts.h"

static GPtrArray *sort_out(char *const *words, FlagRole role, GPtrArray *taken)
{
    GPtrArray *kept = words_new();
    for (; words && *words; words += flag_read(words).length)
        flag_copy(flag_read(words).role == role ? taken : kept, words, flag_read(words));
    return kept;
}

static void clear_variable(const char *name, GPtrArray *own)
{
    g_auto(GStrv) words = g_strsplit_set(g_getenv(name) ?: "", " \t", -1);
    g_autoptr(GPtrArray) kept = sort_out(words, FLAG_ARCH, own);
    g_autofree char *text = words_join(" ", kept);
    if (flags_last(words, FLAG_ARCH))
        g_setenv(name, text, TRUE);
}

/* Its own if the list has that, since a build may make such a call for each arch. Otherwise the lowest. */
static Target choose_one(const TargetSet *targets, char *const *own)
{
    g_autoptr(ArchList) list = arch_list_from_nvcc(own, NULL);
    for (guint i = 0; list && i < targets->len; i++)
        if (target_set_has(list->targets, target_as_cubin(target_set_at(targets, i))) ||
            target_set_has(list->targets, target_as_ptx(target_set_at(targets, i))))
            return target_set_at(targets, i);
    return target_set_at(targets, 0);
}

/* Beside the cubins, so that the link may use either. */
static void add_lto(GPtrArray *words, const TargetSet *targets)
{
    for (guint i = 0; i < targets->len; i++) {
        Target target = target_set_at(targets, i);
        words_printf_once(words, "-gencode=arch=%s,code=lto_%s", target_name(target_as_ptx(target)),
                          target_name(target_as_cubin(target)) + strlen("sm_"));
    }
}

void forcing_rewrite(GPtrArray *words, const char *names, const char *folder, gboolean tryout)
{
    g_autoptr(ArchList) list = arch_list_parse(names, "targets", NULL);
    g_auto(GStrv) all = flags_expand(words_strv(words), folder, NULL);
    if (!list || !all || !flags_last(all, FLAG_INPUT))
        return;
    g_autoptr(GArray) sources = split_find_sources(all);
    gboolean ptx = flags_have(all, "-ptx") || flags_have(all, "-optix-ir");
    gboolean one_image = ptx || flags_have(all, "-cubin") || flags_have(all, "-ltoir");
    /* A test that makes one image loads it on the GPU that it sees. */
    if (one_image && g_getenv(JUNIT_VARIABLE))
        return;
    g_autoptr(GPtrArray) own = words_new(), lto = words_new(), rest = sort_out(all, FLAG_ARCH, own);
    clear_variable("NVCC_PREPEND_FLAGS", own);
    clear_variable("NVCC_APPEND_FLAGS", own);
    if (tryout && !own->len)
        return;

    /* -dlto takes no -gencode in a call that compiles. One that does not link can do without it. */
    gboolean compiles_lto = sources->len && flags_last(all, FLAG_LTO);
    g_ptr_array_set_size(words, 0);
    if (one_image || flags_have(all, "-E") || (compiles_lto && split_links(all))) {
        Target one = choose_one(list->targets, words_strv(own));
        words_add_all(words, words_strv(rest));
        words_printf(words, "-arch=%s", target_name(ptx ? target_as_ptx(one) : target_as_cubin(one)));
        return;
    }
    g_ptr_array_extend_and_steal(words, sort_out(words_strv(rest), FLAG_LTO, compiles_lto ? lto : words));
    g_ptr_array_extend_and_steal(words, at_hand_flags(list->targets));
    g_autofree char *own_text = words_join(" ", own);
    if (compiles_lto && !flags_are_relocatable(words_strv(words)))
        words_add(words, "-rdc=true", NULL);
    if (compiles_lto || strstr(own_text, "lto_"))
        add_lto(words, list->targets);
}
