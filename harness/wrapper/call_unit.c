#include "wrapper/call_unit.h"

#include <string.h>

#include "cuda/flags.h"
#include "cuda/load.h"
#include "database/rewrite.h"
#include "host/unnamed_archs.h"

static TargetSet *targets_of(Host *host, const Toolkit *toolkit, char *const *flags)
{
    g_autoptr(ArchList) list = arch_list_from_nvcc(flags, NULL);
    if (list)
        unnamed_archs_add(list, list->keywords & ARCH_NATIVE ? host_driver(host, NULL) : NULL,
                          load_cuda_number(toolkit->version), unnamed_default_arch(toolkit), NULL);
    g_autoptr(TargetSet) named = list ? host_resolve_archs(host, list, toolkit, NULL) : NULL;
    gboolean ptx = flags_have(flags, "-ptx") || flags_have(flags, "-optix-ir"),
             cubin = flags_have(flags, "-cubin") != NULL;
    TargetSet *targets = target_set_new();
    for (guint i = 0; named && i < named->len; i++) {
        Target target = target_set_at(named, i);
        if (!cubin || !target.ptx)
            target_set_add(targets, ptx ? target_as_ptx(target) : target);
    }
    if (!targets->len)
        target_set_add(targets, TARGET_HOST);
    return targets;
}

static void choose_cxx(CallUnit *call, Host *host, const char *named)
{
    const HostCxx *own = call->toolchain.host_cxx;
    const HostCxx *cxx =
        !named || strcmp(named, own->path) == 0 ? own : host_cxx(host, named, call->toolchain.toolkit, NULL);
    if (!cxx || strcmp(cxx->name, own->name) != 0)
        call->other_cxx = text_intern(cxx ? cxx->name : named);
    call->known_cxx = cxx != NULL;
    call->toolchain.host_cxx = cxx ?: own;
}

CallUnit *call_unit_new(Host *host, const Toolchain *toolchain, char *const *words, const char *folder,
                        const char *source)
{
    static char *no_flags[] = {NULL};
    g_autoptr(DatabaseEntry) entry = entry_of_call(words, folder, source);
    g_autoptr(ToolkitPaths) paths = toolkit_paths_new();
    g_autoptr(GArray) drops = values_new();
    g_auto(Rewrite) rewrite = rewrite_entry(&(Rewriter){paths, drops, .keep_paths = TRUE}, entry);
    CallUnit *call = g_new0(CallUnit, 1);
    call->source = (Source){.name = text_intern(source),
                            .path = text_intern(source),
                            .folder = text_intern(folder),
                            .flags = g_strdupv(words_strv(rewrite.flags)),
                            .written = rewrite_written(entry)};
    /* The call's own flags hold those of the toolchain's CUB and standard. */
    call->toolchain = (Toolchain){.toolkit = toolchain->toolkit,
                                  .host_cxx = toolchain->host_cxx,
                                  .std = rewrite.std,
                                  .flags = "",
                                  .flag_words = no_flags};
    choose_cxx(call, host, rewrite.host_cxx);
    call->unit = (Unit){.kind = UNIT_ENTRIES,
                        .name = call->source.name,
                        .sources = g_ptr_array_new(),
                        .toolchain = &call->toolchain,
                        .targets = targets_of(host, toolchain->toolkit, entry->argv + 1),
                        .not_linked = TRUE};
    g_ptr_array_add(call->unit.sources, &call->source);
    call->rebuildable = call->known_cxx && !rewrite.problem && target_set_at(call->unit.targets, 0).arch;
    return call;
}

void call_unit_free(CallUnit *call)
{
    g_ptr_array_unref(call->unit.sources);
    g_array_unref(call->unit.targets);
    g_strfreev(call->source.flags);
    g_free(call);
}
