/* Finds a file's modules, wherever its format keeps them. */
#include "inspect/binary.h"

#include <elf.h>

#include "base/error.h"
#include "base/text.h"
#include "cuda/load.h"
#include "inspect/archive.h"
#include "inspect/elf.h"
#include "inspect/hidden.h"
#include "inspect/image.h"
#include "inspect/module.h"

#define DAMAGED_ELF "the ELF file is cut short or damaged"

typedef struct {
    Binary *binary;
    GArray *modules;
    GArray *members;    /* of an archive, which own the modules' names for them */
    const char *member; /* being read */
} Reader;

/* Takes the sentence. The first is kept. */
static void note_unknown(Reader *reader, char *why)
{
    if (why && !reader->binary->unknown)
        reader->binary->unknown =
            reader->member ? g_strconcat(reader->member, ": ", why, NULL) : g_strdup(why);
    g_free(why);
}

static int compare_tallies(const Tally *tally, const Image *image)
{
    int order = target_compare(tally->target, image->target);
    return order ? order : (int)tally->kind - (int)image->kind;
}

static Tally *tally_of(GArray *tallies, const Image *image)
{
    guint i = 0;
    while (i < tallies->len && compare_tallies(&g_array_index(tallies, Tally, i), image) < 0)
        i++;
    if (i == tallies->len || compare_tallies(&g_array_index(tallies, Tally, i), image) != 0) {
        const char *name = target_name(image->target);
        g_autofree char *lto = g_strconcat("lto", strchr(name, '_'), NULL);
        Tally tally = {
            image->kind == IMAGE_LTO ? text_intern(lto) : name, image->kind, image->target, 0, 0, 0};
        g_array_insert_val(tallies, i, tally);
    }
    return &g_array_index(tallies, Tally, i);
}

static Module *add_module(Reader *reader, gboolean relocatable)
{
    Module module = {.targets = target_set_new(), .relocatable = relocatable, .member = reader->member};
    g_array_append_val(reader->modules, module);
    return &g_array_index(reader->modules, Module, reader->modules->len - 1);
}

static void add_image(Reader *reader, Module *module, const Image *image)
{
    module->bytes += image->entry.size;
    if (image->kind == IMAGE_OTHER)
        return;
    Tally *tally = tally_of(reader->binary->tallies, image);
    *(module->relocatable ? &tally->relocatable_images : &tally->images) += 1;
    tally->bytes += image->entry.size;
    if (image->kind == IMAGE_LTO)
        return;

    target_set_add(module->targets, image->target);
    module->isa = MAX(module->isa, image->isa);
    if (!module->largest.entry.size || (image->kind == IMAGE_CUBIN && module->largest.kind == IMAGE_PTX))
        module->smallest = module->largest = *image;
    else if (image->kind == module->largest.kind && image->unpacked_size > module->largest.unpacked_size)
        module->largest = *image;
    else if (image->kind == module->smallest.kind && image->unpacked_size < module->smallest.unpacked_size)
        module->smallest = *image;
}

static gboolean read_fatbins(Reader *reader, Span section, gboolean relocatable, GPtrArray *linked,
                             GError **error)
{
    g_autoptr(GArray) fatbins = fatbin_list(section, error);
    for (guint i = 0; fatbins && i < fatbins->len; i++) {
        const Fatbin *fatbin = &g_array_index(fatbins, Fatbin, i);
        Module *module = add_module(reader, relocatable);
        module->linked = linked && g_ptr_array_find(linked, fatbin->whole.data, NULL);
        Image image;
        for (Span rest = fatbin->entries; fatbin_next_image(&rest, &image);) {
            if ((image.kind == IMAGE_CUBIN || image.kind == IMAGE_PTX) && !image_looks_whole(&image))
                return error_set(error, STATUS_INPUT, "fatbin %u has a damaged %s image", i + 1,
                                 target_name(image.target));
            add_image(reader, module, &image);
        }
    }
    return fatbins != NULL;
}

static gboolean read_sections(Reader *reader, Span file, const char *name, GError **error)
{
    gboolean relocatable = strcmp(name, FATBIN_RELOCATABLE_SECTION) == 0;
    g_autoptr(GArray) sections = elf_sections(file, name);
    if (!sections)
        return error_set(error, STATUS_INPUT, DAMAGED_ELF);
    g_autoptr(GPtrArray) linked = relocatable ? NULL : elf_linked_fatbins(file);
    for (guint i = 0; i < sections->len; i++) {
        Span section = g_array_index(sections, Span, i);
        if (section.size > 0 && !fatbin_has_magic(section))
            return error_set(error, STATUS_INPUT, "%s is damaged: it does not start with a fatbin", name);
        if (!read_fatbins(reader, section, relocatable, linked, error)) {
            g_prefix_error(error, "in %s, ", name);
            return FALSE;
        }
    }
    return TRUE;
}

static void read_needs(Binary *binary, Span file)
{
    /* Wheels that carry their own copy of a library put a hash in its name. */
    static const char cuda_library[] =
        "^lib(cuda|cudart|cudnn|cudss|cublas|cufft|cufile|curand|cusolver|cusparse|cutensor|cupti|custatevec|"
        "nccl|npp|nvblas|nvcomp|nvcuvid|nvfatbin|nvidia|nvinfer|nvjitlink|nvjpeg|nvrtc|nvshmem|nvtoolsext|"
        "nvvm)";
    g_autoptr(GPtrArray) needed = elf_needed(file.data, file.size);
    for (guint i = 0; i < needed->len; i++) {
        const char *name = needed->pdata[i], *version = strstr(name, ".so.");
        if (!g_regex_match_simple(cuda_library, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            continue;
        words_add(binary->needs, name, NULL);
        if (version && g_str_has_prefix(name, "libcudart"))
            binary->toolkit = MAX(binary->toolkit, load_cuda_number(version + strlen(".so.")));
    }
}

static const char *kind_of(const ElfFacts *facts)
{
    if (facts->machine == EM_CUDA)
        return "cubin";
    if (facts->type == ET_REL)
        return "object";
    return facts->type == ET_DYN && !facts->has_interpreter ? "shared object" : "executable";
}

static gboolean read_elf(Reader *reader, Span file, GError **error)
{
    ElfFacts facts;
    Image image;
    if (!elf_facts(file, &facts))
        return error_set(error, STATUS_INPUT, DAMAGED_ELF);
    if (!reader->member)
        reader->binary->kind = kind_of(&facts);
    if (facts.machine == EM_CUDA) {
        if (!image_of_cubin(file, &image))
            return error_set(error, STATUS_INPUT, "the cubin names no arch");
        add_image(reader, add_module(reader, FALSE), &image);
        return TRUE;
    }
    if (facts.machine == EM_X86_64 || facts.machine == EM_AARCH64)
        reader->binary->machine = facts.machine == EM_X86_64 ? "x86-64" : "AArch64";
    if (!facts.has_sections)
        note_unknown(reader, g_strdup("it has no section table to find device code by"));
    if (!reader->binary->unknown)
        note_unknown(reader, hidden_code(file));
    read_needs(reader->binary, file);
    return read_sections(reader, file, FATBIN_SECTION, error) &&
           read_sections(reader, file, FATBIN_RELOCATABLE_SECTION, error);
}

static gboolean read_archive(Reader *reader, Span file, GError **error)
{
    reader->members = archive_members(file, error);
    for (guint i = 0; reader->members && i < reader->members->len; i++) {
        const ArchiveMember *member = &g_array_index(reader->members, ArchiveMember, i);
        reader->member = member->name;
        if (!span_starts_with(member->content, ELFMAG)) {
            note_unknown(reader, g_strdup("it is not an ELF object"));
        } else if (!read_elf(reader, member->content, error)) {
            g_prefix_error(error, "%s: ", member->name);
            return FALSE;
        }
    }
    return reader->members != NULL;
}

static gboolean read_bare_fatbins(Reader *reader, Span file, GError **error)
{
    return read_fatbins(reader, file, FALSE, NULL, error);
}

static gboolean read_ptx(Reader *reader, Span file, GError **error)
{
    Image image;
    if (!image_of_ptx(file, &image))
        return error_set(error, STATUS_INPUT, "the PTX is cut short or damaged");
    add_image(reader, add_module(reader, FALSE), &image);
    return TRUE;
}

static const struct {
    const char *kind;
    gboolean (*read)(Reader *reader, Span file, GError **error);
} formats[] = {
    [FORMAT_ELF] = {NULL, read_elf},
    [FORMAT_ARCHIVE] = {"static archive", read_archive},
    [FORMAT_FATBIN] = {"fatbin", read_bare_fatbins},
    [FORMAT_PTX] = {"PTX", read_ptx},
};

static void module_clear(gpointer module)
{
    g_array_unref(((Module *)module)->targets);
}

Binary *binary_read(const char *path, Span bytes, Format format, const HoleRules *rules, GError **error)
{
    g_autoptr(Binary) binary = g_new0(Binary, 1);
    binary->path = g_strdup(path);
    binary->kind = formats[format].kind;
    binary->needs = words_new();
    binary->tallies = g_array_new(FALSE, FALSE, sizeof(Tally));
    g_autoptr(GArray) modules = g_array_new(FALSE, FALSE, sizeof(Module));
    g_array_set_clear_func(modules, module_clear);

    Reader reader = {binary, modules, NULL, NULL};
    gboolean read =
        formats[format].read(&reader, bytes, error) && modules_group(binary, modules, rules, error);
    g_clear_pointer(&reader.members, g_array_unref);
    if (!read)
        g_prefix_error(error, "%s: ", path);
    return read ? g_steal_pointer(&binary) : NULL;
}

void binary_free(Binary *binary)
{
    g_free(binary->path);
    g_ptr_array_unref(binary->needs);
    g_array_unref(binary->tallies);
    g_clear_pointer(&binary->groups, g_ptr_array_unref);
    g_free(binary->unknown);
    g_free(binary);
}

gboolean binary_has_code(const Binary *binary)
{
    return binary->groups->len > 0;
}

TargetSet *binary_targets(const Binary *binary)
{
    TargetSet *targets = target_set_new();
    for (guint i = 0; i < binary->groups->len; i++) {
        const Group *group = binary->groups->pdata[i];
        for (guint j = 0; j < group->targets->len; j++)
            if (group->role != ROLE_INPUT || target_set_at(group->targets, j).ptx)
                target_set_add(targets, target_set_at(group->targets, j));
    }
    return targets;
}
