/* The list itself, and the way from typed text to a dialect's reader. */
#include "cuda/dialect_parts.h"

#include <string.h>

#include "base/text.h"
#include "cuda/facts.h"

#define NVCC_FLAGS (-1)

/* A list that is pasted with its variable is read as that variable's owner reads it. */
static const struct {
    const char *name;
    int style; /* a WordStyle, or NVCC_FLAGS */
    const char *variables[4];
} dialects[] = {
    {"targets", WORDS_TARGETS, {NULL}},
    {"nvcc", NVCC_FLAGS, {"NVCC_GENCODE"}},
    {"cmake", WORDS_CMAKE, {"CMAKE_CUDA_ARCHITECTURES", "CUDAARCHS"}},
    {"torch", WORDS_TORCH, {"TORCH_CUDA_ARCH_LIST"}},
    {"list", WORDS_LIST, {"COMPUTE_CAPABILITY", "MADGRAPH_CUDA_ARCHITECTURE"}},
    {"jax", WORDS_JAX, {"HERMETIC_CUDA_COMPUTE_CAPABILITIES", "TF_CUDA_COMPUTE_CAPABILITIES"}},
};

ArchList *arch_list_new(void)
{
    ArchList *list = g_new(ArchList, 1);
    *list = (ArchList){target_set_new(), 0, words_new(), g_array_new(FALSE, FALSE, sizeof(ArchOrigin)), NULL};
    return list;
}

void arch_list_free(ArchList *list)
{
    if (!list)
        return;
    g_array_unref(list->targets);
    g_ptr_array_unref(list->notes);
    g_array_unref(list->origins);
    g_free(list);
}

guint dialect_keyword(const char *word)
{
    static const char *const keywords[] = {"all", "all-major", "every",
                                           "native"}; /* in ArchKeyword's order */
    for (guint i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_ascii_strcasecmp(word, keywords[i]) == 0)
            return 1U << i;
    return 0;
}

gboolean dialect_add(ArchList *list, Target target, const char *word, GError **error)
{
    Target nearest;
    if (!facts_target_known(target, &nearest)) {
        if (target.arch % 10 == 0 && !facts_target_plausible(target) && facts_arch(target.arch / 10))
            return error_set(error, STATUS_INPUT, "`%s` looks like a value of __CUDA_ARCH__; write %d for %d",
                             word, target.arch / 10, target.arch);
        if (!facts_target_plausible(target))
            return error_set(error, STATUS_INPUT, "`%s`: no known toolkit has %s; the nearest is %s", word,
                             target_name(target), target_name(nearest));
        words_printf_once(list->notes,
                          "archproof knows no toolkit with %s (the nearest is %s), and takes it as written",
                          target_name(target_as_cubin(target)), target_name(target_as_cubin(nearest)));
    }
    target_set_add(list->targets, target);
    return TRUE;
}

/* Lists are pasted from shells, Makefiles, Python, YAML and web pages, whose quoting means nothing here. */
static char *unquote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *plain = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (g_unichar_isspace(letter))
            g_string_append_c(plain, ' ');
        else if (!g_utf8_strchr("\"'`\\[]\u2018\u2019\u201c\u201d\u200b\ufeff", -1, letter))
            g_string_append_unichar(plain, g_unichar_iscntrl(letter) ? 0xfffd : letter);
    }
    return g_strstrip(g_string_free(plain, FALSE));
}

/* What follows `NAME=`, as a shell, Make, CMake or YAML writes it; NULL if the text starts otherwise. */
static const char *after_variable(const char *text, const char *name)
{
    text += g_str_has_prefix(text, "export ") ? strlen("export ") : 0;
    text += g_str_has_prefix(text, "-D") ? strlen("-D") : 0;
    if (!g_str_has_prefix(text, name))
        return NULL;
    text += strlen(name);
    text += g_str_has_prefix(text, ":STRING") ? strlen(":STRING") : 0;
    size_t length = strspn(text, " ?+:=");
    return length ? text + length : NULL;
}

static gboolean find_style(const char *dialect, int *style, GError **error)
{
    int index = TEXT_CHOOSE("dialect", dialect, dialects, error);
    if (index >= 0)
        *style = dialects[index].style;
    return index >= 0;
}

/* Moves `*text` past a variable's name, if it starts with one. */
static int detect_style(const char **text)
{
    for (guint i = 0; i < G_N_ELEMENTS(dialects); i++)
        for (const char *const *name = dialects[i].variables; *name; name++) {
            const char *value = after_variable(*text, *name);
            if (value) {
                *text = value;
                return dialects[i].style;
            }
        }
    gboolean flags = **text == '-' || strstr(*text, " -g") || strstr(*text, " -a") || strstr(*text, " --");
    return flags ? NVCC_FLAGS : WORDS_ANY;
}

ArchList *arch_list_parse(const char *text, const char *dialect, GError **error)
{
    g_autofree char *plain = unquote(text);
    const char *value = plain;
    int style = detect_style(&value);
    if (dialect && !find_style(dialect, &style, error))
        return NULL;

    g_autoptr(ArchList) list = arch_list_new();
    list->text = text_intern(text);
    if (!(style == NVCC_FLAGS ? dialect_read_nvcc(list, value, error)
                              : dialect_read_words(list, value, (WordStyle)style, error)))
        return NULL;
    if (!list->targets->len && !list->keywords) {
        error_set(error, STATUS_INPUT,
                  "the arch list is empty, which would leave the choice to nvcc; name archs, as in "
                  "\"8.0;9.0+PTX\", or write `all-major`");
        return NULL;
    }
    return g_steal_pointer(&list);
}

TargetSet *arch_list_parse_fixed(const char *option, const char *text, GError **error)
{
    g_autoptr(ArchList) list = arch_list_parse(text, NULL, error);
    if (list && !list->keywords)
        return g_array_ref(list->targets);
    if (list)
        error_set(error, STATUS_INPUT,
                  "`%s` depends on a toolkit or a machine; name the archs, as in 80,90, or give what "
                  "`archproof archs` prints for that word",
                  text);
    g_prefix_error(error, "%s: ", option);
    return NULL;
}

TargetSet *arch_list_resolve(const ArchList *list, const TargetSet *accepted)
{
    TargetSet *targets = g_array_copy(list->targets);
    if (list->keywords & ARCH_EVERY)
        target_set_add_all(targets, accepted);
    if (!(list->keywords & (ARCH_ALL | ARCH_ALL_MAJOR)))
        return targets;

    /* nvcc counts the oldest arch that it has as major too, and ends with PTX for the highest major. */
    Target highest_major = TARGET_HOST;
    for (guint i = 0; i < accepted->len; i++) {
        Target target = target_set_at(accepted, i);
        gboolean major = target.arch % 10 == 0 || i == 0;
        if (target.ptx || target.suffix)
            continue;
        if (major || list->keywords & ARCH_ALL)
            target_set_add(targets, target);
        if (major)
            highest_major = target;
    }
    if (highest_major.arch)
        target_set_add(targets, target_as_ptx(highest_major));
    return targets;
}

void arch_list_set_ptx(TargetSet *targets, PtxRule rule)
{
    g_autoptr(TargetSet) before = g_array_copy(targets);
    Target highest = TARGET_HOST;
    g_array_set_size(targets, 0);
    for (guint i = 0; i < before->len; i++) {
        Target target = target_set_at(before, i);
        if (!target.ptx)
            target_set_add(targets, target);
        if (rule == PTX_EACH)
            target_set_add(targets, target_as_ptx(target));
        /* Forms come as plain, `a`, `f`, and `f` serves more GPUs than `a`. */
        if (target.arch > highest.arch || highest.suffix)
            highest = target;
    }
    if (rule == PTX_HIGHEST && highest.arch)
        target_set_add(targets, target_as_ptx(highest));
}

TargetSet *arch_list_gpus(const TargetSet *targets)
{
    TargetSet *gpus = target_set_new();
    for (guint i = 0; i < targets->len; i++)
        target_set_add(gpus, target_of_arch(target_set_at(targets, i).arch));
    return gpus;
}

char *arch_list_clash(const TargetSet *targets)
{
    for (guint i = 0; i < targets->len; i++) {
        Target target = target_set_at(targets, i), plain = {target.arch, 0, 0};
        if (target.suffix == 'f' && !target.ptx && target_set_has(targets, plain))
            return g_strdup_printf("one nvcc call cannot build both %s and %s; keep one", target_name(plain),
                                   target_name(target));
    }
    return NULL;
}
