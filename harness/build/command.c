#include "build/command.h"

#include <string.h>

#include "base/files.h"
#include "base/input.h"
#include "base/text.h"
#include "cuda/flags.h"

static GPtrArray *flags_of(const Unit *unit, const Source *source)
{
    GPtrArray *flags = words_new();
    words_add_all(flags, source->flags);
    if (unit->kind != UNIT_HOST_ENTRY)
        words_add_all(flags, unit->toolchain->flag_words);
    return flags;
}

DeviceCode command_device_code(const Unit *unit, const Source *source)
{
    g_autoptr(GPtrArray) flags = flags_of(unit, source);
    if (flags_last(words_strv(flags), FLAG_LTO))
        return DEVICE_CODE_LTO;
    return flags_are_relocatable(words_strv(flags)) ? DEVICE_CODE_RELOCATABLE : DEVICE_CODE_WHOLE;
}

gboolean command_is_host_code(const Unit *unit, const Source *source)
{
    return unit->kind == UNIT_HOST_ENTRY ||
           (unit->kind == UNIT_SOURCES && input_is_host_source(source->path) && !unit->toolchain->all_cuda);
}

GPtrArray *command_written(const Unit *unit, const Source *source, const char *output)
{
    GPtrArray *words = words_new();
    words_add_all(words, source->written);
    /* They come from nvcc's variables, which only nvcc reads. */
    if (unit->kind != UNIT_HOST_ENTRY)
        words_add_all(words, unit->toolchain->flag_words);
    words_add(words, "-o", output, NULL);
    return words;
}

const char *command_written_output(const Source *source)
{
    static const char *const names[][2] = {{"-c", "plain.o"},
                                           {"-dc", "plain.o"},
                                           {"-dw", "plain.o"},
                                           {"-ptx", "plain.ptx"},
                                           {"-cubin", "plain.cubin"}};
    const char *name = "plain";
    g_autoptr(GArray) flags = flags_read(source->written, NULL);
    for (guint i = 0; i < flags->len; i++) {
        Flag flag = g_array_index(flags, Flag, i);
        for (gsize j = 0; j < G_N_ELEMENTS(names); j++)
            name = g_strcmp0(flag.name, names[j][0]) == 0 ? names[j][1] : name;
        if (flag.name && strstr(flag.name, "syntax-only"))
            return "plain";
    }
    return name;
}

void command_only_preprocess(GPtrArray *words)
{
    for (guint i = words->len; i-- > 0;)
        if (strcmp(words->pdata[i], "-c") == 0 || strcmp(words->pdata[i], "-dc") == 0)
            g_ptr_array_remove_index(words, i);
    words_add(words, "-E", NULL);
}

/* The CUB axis comes before the user's own -I, so that it decides which CUB is read. */
static void add_cub(GPtrArray *words, const Cub *cub)
{
    for (char **folder = cub ? cub->include_dirs : NULL; folder && *folder; folder++)
        words_add(words, "-I", *folder, NULL);
}

static GPtrArray *start_nvcc(const Unit *unit, const Source *source)
{
    const Toolchain *toolchain = unit->toolchain;
    GPtrArray *words = words_new();
    words_add(words, toolchain->toolkit->nvcc, "-ccbin", toolchain->host_cxx->path, NULL);
    add_cub(words, toolchain->cub);
    if (toolchain->std)
        words_printf(words, "-std=c++%s", toolchain->std);
    /* -dlto refuses -gencode when compiling, so it becomes what it implies: -rdc, and code=lto_NN. */
    g_autoptr(GPtrArray) flags = flags_of(unit, source);
    Flag flag;
    for (char **word = words_strv(flags); *word; word += flag.length) {
        flag = flag_read(word);
        words_add(words, flag.role == FLAG_LTO ? "-rdc=true" : *word, flag.length == 2 ? word[1] : NULL,
                  NULL);
    }
    if (unit->is_kernel)
        words_add(words, "-Xcompiler", "-fPIC", NULL);
    return words;
}

static void add_target(GPtrArray *words, Target target, gboolean lto)
{
    const char *ptx = target_name(target_as_ptx(target));
    words_add(words, "-gencode", NULL);
    if (lto && !target.ptx)
        words_printf(words, "arch=%s,code=lto%s", ptx, strchr(ptx, '_'));
    else
        words_printf(words, "arch=%s,code=%s", ptx, target_name(target));
}

static GPtrArray *compile_host_entry(const Unit *unit, const Source *source, const char *object)
{
    const Toolchain *toolchain = unit->toolchain;
    gboolean is_c = g_str_has_suffix(source->path, ".c");
    GPtrArray *words = words_new();
    words_add(words, toolchain->host_cxx->path, "-x", is_c ? "c" : "c++", NULL);
    add_cub(words, toolchain->cub);
    words_add_all(words, source->flags);
    if (toolchain->std && !is_c)
        words_printf(words, "-std=%s++%s", source->gnu ? "gnu" : "c", toolchain->std);
    /* nvcc adds these itself. Otherwise, under its own toolkit, an entry that lacks one must fail. */
    for (char **folder = toolchain->toolkit->include_dirs; *folder && !source->own_paths; folder++)
        if (!text_list_has(toolchain->host_cxx->include_dirs, *folder))
            words_add(words, "-isystem", *folder, NULL);
    words_add(words, "-c", source->path, "-o", object, NULL);
    return words;
}

GPtrArray *command_compile(const Unit *unit, const Source *source, const TargetSet *targets,
                           const char *object)
{
    if (unit->kind == UNIT_HOST_ENTRY)
        return compile_host_entry(unit, source, object);
    GPtrArray *words = start_nvcc(unit, source);
    if (unit->is_kernel) {
        g_autofree char *headers = files_resource("kernels/include");
        words_add(words, "-I", headers, NULL);
    }
    gboolean lto = command_device_code(unit, source) == DEVICE_CODE_LTO;
    for (guint i = 0; i < targets->len; i++)
        add_target(words, target_set_at(targets, i), lto);
    if (!g_str_has_suffix(source->path, ".cu") && !command_is_host_code(unit, source))
        words_add(words, "-x", "cu", NULL);
    words_add(words, "-c", source->path, "-o", object, NULL);
    return words;
}

GPtrArray *command_compile_one(const Unit *unit, const Source *source, Target target, const char *object)
{
    g_autoptr(TargetSet) targets = target_set_new();
    target_set_add(targets, target);
    return command_compile(unit, source, targets, object);
}

GPtrArray *command_assemble(const Unit *unit, const Source *source, Target target, const char *ptx,
                            const char *cubin)
{
    GPtrArray *words = start_nvcc(unit, source);
    add_target(words, target_as_cubin(target), FALSE);
    words_add(words, "-cubin", ptx, "-o", cubin, NULL);
    return words;
}

/* Kernels share one runtime in a worker, and export only their entry point: CUB keeps the PTX version in a
 * GNU-unique symbol, which would make one slice dispatch as another. */
static void add_kernel_options(GPtrArray *words)
{
    g_autofree char *exports = files_resource("kernels/include/archproof.map");
    if (!flags_last(words_strv(words) + 1, FLAG_RUNTIME))
        words_add(words, "-cudart", "shared", NULL);
    words_add(words, "-shared", "-Xlinker", "--no-undefined,--version-script", "-Xlinker", NULL);
    /* nvcc pastes this value into a shell line as it is. */
    words_printf(words, "\"%s\"", exports);
}

GPtrArray *command_link(const Unit *unit, LinkKind kind, char *const *objects, const TargetSet *targets,
                        const char *output)
{
    const Source *source = unit->sources->pdata[0];
    GPtrArray *words = start_nvcc(unit, source);
    for (guint i = 0; targets && i < targets->len; i++)
        add_target(words, target_set_at(targets, i), FALSE);
    if (targets && !target_set_at(targets, 0).ptx && command_device_code(unit, source) == DEVICE_CODE_LTO)
        words_add(words, "-dlto", NULL);
    if (kind == LINK_DEVICE || !targets)
        words_add(words, kind == LINK_DEVICE ? "-dlink" : "-nodlink", NULL);
    if (kind == LINK_KERNEL)
        add_kernel_options(words);
    words_add_all(words, objects);
    for (char **folder = unit->toolchain->toolkit->library_dirs; *folder; folder++)
        words_add(words, "-L", *folder, NULL);
    for (char **library = unit->libraries; library && *library; library++)
        words_printf(words, "-l%s", *library);
    words_add(words, "-o", output, NULL);
    return words;
}
