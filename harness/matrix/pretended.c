#include "matrix/pretended.h"

#include <string.h>

#include "base/error.h"
#include "base/regex.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/load.h"

#define OLDEST_ARCH 50 /* that CUDA 12 builds */
#define LONGEST_NAME 8 /* words */

const char *pretended_name(int arch)
{
    return arch == FACTS_FUTURE_ARCH ? text_intern(AS_FUTURE) : facts_arch_name(arch);
}

int pretended_arch(const char *name)
{
    if (!name || strcmp(name, AS_FUTURE) == 0)
        return name ? FACTS_FUTURE_ARCH : 0;
    return load_arch_number(name);
}

static gboolean matches_whole(const char *pattern, const char *text)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);
    return g_regex_match_simple(whole, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static gboolean add(GArray *gpus, int arch, const GpuProduct *product)
{
    Pretended gpu = {arch, product ?: product_of_arch(arch)};
    for (guint i = 0; i < gpus->len; i++)
        if (g_array_index(gpus, Pretended, i).arch == arch &&
            g_array_index(gpus, Pretended, i).product == gpu.product)
            return TRUE;
    g_array_append_val(gpus, gpu);
    return TRUE;
}

static gboolean add_named(GArray *gpus, const char *name, const TargetSet *built)
{
    if (matches_whole(AS_FUTURE, name))
        return add(gpus, FACTS_FUTURE_ARCH, NULL);
    if (matches_whole("all", name)) {
        for (guint i = 0; built && i < built->len; i++)
            if (target_set_at(built, i).arch >= OLDEST_ARCH)
                add(gpus, target_set_at(built, i).arch, NULL);
        return TRUE;
    }
    const GpuProduct *product = product_find(name);
    if (product)
        return add(gpus, product->arch, product);
    for (const ArchFacts *row = facts_archs; row->arch; row++) {
        g_autofree char *number =
            g_strdup_printf("(sm[-_ ]?)?%d|%d\\.%d", row->arch, row->arch / 10, row->arch % 10);
        if (row->arch >= OLDEST_ARCH && matches_whole(number, name))
            return add(gpus, row->arch, NULL);
    }
    return FALSE;
}

static gboolean refuse(const char *text, GError **error)
{
    g_autofree char *nearest = product_nearest(text);
    return error_set(
        error, STATUS_INPUT,
        "cannot run as '%s': the nearest products are %s. Give one that `archproof doctor` lists, "
        "a capability from 5.0 on, such as 7.5, `all` or `future`",
        text, nearest);
}

/* Spaces both part names and lie within them, so the longest run of words that is a name comes first. */
static gboolean add_words(GArray *gpus, const char *text, const TargetSet *built, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\r\n", -1);
    g_autoptr(GPtrArray) kept = words_new();
    for (char **word = words; *word; word++)
        if (!matches_whole("|NVIDIA|GeForce|Tesla", *word))
            words_add(kept, *word, NULL);
    for (guint first = 0, count; first < kept->len; first += count) {
        for (count = MIN(kept->len - first, LONGEST_NAME); count > 0; count--) {
            g_autoptr(GString) name = g_string_new(kept->pdata[first]);
            for (guint i = first + 1; i < first + count; i++)
                g_string_append_printf(name, " %s", (char *)kept->pdata[i]);
            gboolean joins_numbers = count > 1 && matches_whole("\\d+ \\d+", name->str);
            if (!joins_numbers && add_named(gpus, name->str, built))
                break;
        }
        if (count == 0)
            return refuse(text, error);
    }
    return TRUE;
}

static int compare_gpus(gconstpointer a, gconstpointer b)
{
    const Pretended *left = a, *right = b;
    return left->arch - right->arch ?: (left->product > right->product) - (left->product < right->product);
}

gboolean pretended_include_all(char *const *words)
{
    while (words && *words && !regex_matches(*words, "(?i)\\ball\\b"))
        words++;
    return words && *words;
}

GArray *pretended_parse(char *const *words, const TargetSet *built, GError **error)
{
    g_autoptr(GArray) gpus = g_array_new(FALSE, FALSE, sizeof(Pretended));
    gboolean all = pretended_include_all(words);
    for (; words && *words; words++) {
        g_auto(GStrv) items = g_strsplit_set(*words, ",;", -1);
        for (char **item = items; *item; item++)
            if (!add_words(gpus, g_strstrip(*item), built, error))
                return NULL;
        if (gpus->len == 0 && !all) {
            error_set(error, STATUS_INPUT, "cannot run as '%s': it names no GPU", *words);
            return NULL;
        }
    }
    g_array_sort(gpus, compare_gpus);
    return g_steal_pointer(&gpus);
}

void pretended_add_targets(TargetSet *targets, const GArray *pretended, const TargetSet *buildable)
{
    for (guint i = 0; i < pretended->len; i++) {
        Target target = target_of_arch(g_array_index(pretended, Pretended, i).arch);
        if (target.arch == FACTS_FUTURE_ARCH && targets->len &&
            load_choose(targets, 0, target.arch, 0, NULL) == LOAD_NO_IMAGE)
            target = (Target){.arch = target_set_at(targets, targets->len - 1).arch, .ptx = TRUE};
        if (target_set_has(buildable, target))
            target_set_add(targets, target);
    }
}
