/* Reads what the user promises. */
#include "base/error.h"
#include "cuda/dialect.h"
#include "cuda/facts.h"
#include "cuda/load.h"
#include "inspect/inspection.h"

gboolean promise_require(Promise *promise, const char *list, GError **error)
{
    if (!promise->gpus)
        promise->gpus = target_set_new();
    g_autofree char *text = g_strstrip(g_strdup(list));
    if (g_ascii_strcasecmp(text, gpu_name(FACTS_FUTURE_ARCH)) == 0) {
        target_set_add(promise->gpus, (Target){FACTS_FUTURE_ARCH, 0, 0});
        return TRUE;
    }
    gboolean and_later = g_str_has_suffix(text, "+");
    if (and_later)
        text[strlen(text) - 1] = '\0';
    g_autoptr(TargetSet) targets = arch_list_parse_fixed("--require", text, error);
    if (!targets)
        return FALSE;
    int highest = 0;
    for (guint i = 0; i < targets->len; i++) {
        highest = target_set_at(targets, i).arch;
        target_set_add(promise->gpus, (Target){(guint16)highest, 0, 0});
    }
    if (and_later && (!promise->gpus_from || highest < promise->gpus_from))
        promise->gpus_from = highest;
    return TRUE;
}

gboolean promise_exact(Promise *promise, const char *list, GError **error)
{
    g_autoptr(TargetSet) targets = arch_list_parse_fixed("--exact", list, error);
    if (targets && !promise->exact)
        promise->exact = target_set_new();
    if (targets)
        target_set_add_all(promise->exact, targets);
    return targets != NULL;
}

gboolean promise_driver(Promise *promise, const char *version, GError **error)
{
    g_autofree char *text = g_strstrip(g_ascii_strdown(version, -1));
    int *driver = &promise->conditions.driver;
    *driver = 0;
    if (g_regex_match_simple("^r?[1-9][0-9]{2}(\\.[0-9]+){0,2}$", text, G_REGEX_RAW, 0))
        *driver = facts_cuda_of_driver((int)g_ascii_strtoull(text + (*text == 'r'), NULL, 10));
    else if (g_regex_match_simple("^[12][0-9](\\.[0-9]+){0,2}$", text, G_REGEX_RAW, 0))
        *driver = load_cuda_number(text);
    return *driver >= facts_toolkits->cuda ||
           error_set(
               error, STATUS_INPUT,
               "--driver: `%s` is neither a driver from %d on, such as 580, nor the CUDA version that one "
               "knows, such as 13.0",
               version, facts_toolkits->driver);
}

void promise_clear(Promise *promise)
{
    g_clear_pointer(&promise->gpus, g_array_unref);
    g_clear_pointer(&promise->exact, g_array_unref);
    g_strfreev(promise->accept);
    g_strfreev(promise->exclude);
}
