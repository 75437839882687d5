#include "database/arch_reader.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cuda/facts.h"
#include "cuda/load.h"

ArchReader *arch_reader_new(void)
{
    ArchReader *reader = g_new0(ArchReader, 1);
    reader->host = host_new(NULL);
    reader->notes = words_new();
    return reader;
}

void arch_reader_free(ArchReader *reader)
{
    g_clear_pointer(&reader->toolkit.accepted, g_array_unref);
    arch_list_free(reader->fallback);
    g_ptr_array_unref(reader->notes);
    host_free(reader->host);
    g_free(reader);
}

gboolean arch_reader_set_toolkit(ArchReader *reader, const char *spec, GError **error)
{
    gboolean dotted = strchr(spec, '.') && !spec[strspn(spec, G_CSET_DIGITS ".")];
    int cuda = dotted ? load_cuda_number(spec) : 0;
    reader->toolkit = (ArchToolkit){cuda, NULL, facts_toolkit_targets(cuda)};
    if (reader->toolkit.accepted)
        return TRUE;

    const Toolkit *toolkit = host_toolkit(reader->host, spec, cuda ? NULL : error);
    if (toolkit)
        reader->toolkit =
            (ArchToolkit){load_cuda_number(toolkit->version), toolkit, g_array_copy(toolkit->targets)};
    else if (cuda)
        words_printf_once(
            reader->notes,
            "warning: CUDA %s is neither installed nor known to archproof, so the list is checked "
            "only against what other toolkits added and dropped",
            facts_cuda_name(cuda));
    return toolkit || cuda;
}

static gboolean add_resolved(TargetSet *targets, TargetSet *resolved)
{
    g_autoptr(TargetSet) more = resolved;
    if (more)
        target_set_add_all(targets, more);
    return more != NULL;
}

static TargetSet *resolve_by_toolkit(ArchReader *reader, const ArchList *list, const Toolkit *otherwise,
                                     GError **error)
{
    const ArchToolkit *named = &reader->toolkit;
    if (!list->keywords || (named->accepted && !named->installed))
        return arch_list_resolve(list, named->accepted);

    const Toolkit *toolkit = named->cuda ? named->installed : otherwise;
    if (!named->cuda && !toolkit && (toolkit = host_toolkit(reader->host, NULL, NULL)))
        words_printf_once(reader->notes, "read for CUDA %s, the default toolkit; --toolkit names another",
                          toolkit->version);
    if (toolkit)
        return host_resolve_archs(reader->host, list, toolkit, error);
    error_set(
        error, named->cuda ? STATUS_ENVIRONMENT : STATUS_INPUT,
        "`all`, `all-major` and `every` depend on the toolkit; name one that is installed or known, as in "
        "--toolkit 13.0");
    return NULL;
}

static gboolean add_native(ArchReader *reader, TargetSet *targets, GError **error)
{
    const Driver *driver = host_driver(reader->host, error);
    if (!driver)
        return FALSE;
    for (guint i = 0; i < driver->gpus->len; i++) {
        const Gpu *gpu = &g_array_index(driver->gpus, Gpu, i);
        words_printf_once(reader->notes, "found %u x %s (%s)", gpu->count, gpu->name,
                          facts_arch_name(gpu->arch));
    }
    g_autoptr(ArchList) native = arch_list_new();
    native->keywords = ARCH_NATIVE;
    return add_resolved(targets, host_resolve_archs(reader->host, native, NULL, error));
}

TargetSet *arch_reader_resolve(ArchReader *reader, const ArchList *list, const Toolkit *otherwise,
                               GError **error)
{
    for (guint i = 0; i < list->notes->len; i++)
        words_add_once(reader->notes, list->notes->pdata[i]);
    g_autoptr(TargetSet) named = g_array_copy(list->targets), targets = target_set_new();
    ArchList own = *list;
    own.targets = named;
    if (!host_fall_back(reader->host, &own, reader->fallback, reader->notes, error))
        return NULL;
    gboolean native = own.keywords & ARCH_NATIVE;
    own.keywords &= ~(guint)ARCH_NATIVE;
    if (!add_resolved(targets, resolve_by_toolkit(reader, &own, otherwise, error)) ||
        (native && !add_native(reader, targets, error)))
        return NULL;
    return g_steal_pointer(&targets);
}

gboolean arch_reader_check(ArchReader *reader, TargetSet *targets, gboolean drop, GError **error)
{
    const ArchToolkit *toolkit = &reader->toolkit;
    g_autoptr(TargetSet) refused = target_set_new();
    for (guint i = 0; toolkit->cuda && i < targets->len; i++) {
        Target target = target_set_at(targets, i);
        g_autofree char *why = NULL;
        Refusal refusal = facts_refusal(toolkit->cuda, target, &why);
        if (toolkit->accepted ? target_set_has(toolkit->accepted, target) : refusal == REFUSAL_NONE)
            continue;
        if (!target.ptx || !target_set_has(refused, target_as_cubin(target)))
            words_printf_once(reader->notes, "%s", why);
        target_set_add(refused, target);
    }
    if (!refused->len)
        return TRUE;
    g_autofree char *names = arch_list_names(refused);
    if (!drop)
        return error_set(error, STATUS_UNEXPECTED,
                         "CUDA %s refuses %s; change the list or the toolkit, or give --drop-unsupported",
                         facts_cuda_name(toolkit->cuda), names);
    for (guint i = 0; i < refused->len; i++)
        g_array_remove_index(targets, (guint)target_set_find(targets, target_set_at(refused, i)));
    words_printf_once(reader->notes, "warning: dropped from the list: %s", names);
    return TRUE;
}
