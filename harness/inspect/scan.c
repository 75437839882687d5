#include "inspect/scan.h"

#include <ar.h>
#include <elf.h>

#include "base/error.h"
#include "base/regex.h"
#include "base/text.h"
#include "cuda/load.h"
#include "inspect/ar.h"
#include "inspect/elf.h"
#include "inspect/image.h"
#include "inspect/module.h"
#include "packages/package.h"

#define DAMAGED_ELF "the ELF file is cut short or damaged"

typedef struct {
    Binary *binary;
    GArray *modules;
    GHashTable *kernels; /* if they are wanted: a target's name to an array of KernelFigures */
    guint64 room;        /* how many more bytes may be unpacked for them */
    const char *member;  /* of an archive, being read */
} Scan;

/* Takes the sentence. The first is kept. */
static void note_unknown(Scan *scan, char *why)
{
    if (why && !scan->binary->unknown)
        scan->binary->unknown = scan->member ? g_strconcat(scan->member, ": ", why, NULL) : g_strdup(why);
    g_free(why);
}

static int compare_counts(const ImageCount *count, const Image *image)
{
    int order = target_compare(count->target, image->target);
    return order ? order : (int)count->kind - (int)image->kind;
}

static ImageCount *count_of(GArray *counts, const Image *image)
{
    guint i = 0;
    while (i < counts->len && compare_counts(&g_array_index(counts, ImageCount, i), image) < 0)
        i++;
    if (i == counts->len || compare_counts(&g_array_index(counts, ImageCount, i), image) != 0) {
        const char *name = target_name(image->target);
        g_autofree char *lto = g_strconcat("lto", strchr(name, '_'), NULL);
        ImageCount count = {
            image->kind == IMAGE_LTO ? text_intern(lto) : name, image->kind, image->target, 0, 0, 0, NULL};
        g_array_insert_val(counts, i, count);
    }
    return &g_array_index(counts, ImageCount, i);
}

static Module *add_module(Scan *scan, gboolean relocatable)
{
    Module module = {.targets = target_set_new(),
                     .zstd = target_set_new(),
                     .relocatable = relocatable,
                     .member = scan->member};
    g_array_append_val(scan->modules, module);
    return &g_array_index(scan->modules, Module, scan->modules->len - 1);
}

static void add_kernels(Scan *scan, const Image *image)
{
    guint64 cost = MAX(image->unpacked_size, image->concat_size);
    g_autoptr(GBytes) bytes = cost <= scan->room ? image_unpack(image) : NULL;
    scan->room -= MIN(cost, scan->room);
    const char *name = target_name(image->target);
    if (!bytes) {
        note_unknown(scan, g_strdup_printf("a %s image is damaged, or unpacks past the limit", name));
        return;
    }
    g_autoptr(KernelTable) table = kernel_table_new();
    if (image->target.ptx)
        kernel_table_read_ptx(table, span_of_bytes(bytes));
    else
        kernel_table_read_cubin(table, span_of_bytes(bytes), image->target.arch);
    if (!g_hash_table_contains(scan->kernels, name))
        g_hash_table_insert(scan->kernels, (gpointer)name, g_array_new(FALSE, FALSE, sizeof(KernelFigures)));
    kernel_table_append(table, g_hash_table_lookup(scan->kernels, name));
}

static void add_image(Scan *scan, Module *module, const Image *image)
{
    module->bytes += image->entry.size;
    if (image->kind == IMAGE_OTHER)
        return;
    ImageCount *count = count_of(scan->binary->counts, image);
    *(module->relocatable ? &count->relocatable_images : &count->images) += 1;
    count->bytes += image->entry.size;
    module->has_lto |= image->kind == IMAGE_LTO;
    if (image->kind == IMAGE_LTO)
        return;

    if (scan->kernels)
        add_kernels(scan, image);
    if (image->packing == PACKING_ZSTD)
        target_set_add(module->zstd, image->target);
    module->concat |= image->concat_size > 0;
    target_set_add(module->targets, image->target);
    module->isa = MAX(module->isa, image->isa);
    if (!module->largest.entry.size || (image->kind == IMAGE_CUBIN && module->largest.kind == IMAGE_PTX))
        module->smallest = module->largest = *image;
    else if (image->kind == module->largest.kind && image->unpacked_size > module->largest.unpacked_size)
        module->largest = *image;
    else if (image->kind == module->smallest.kind && image->unpacked_size < module->smallest.unpacked_size)
        module->smallest = *image;
}

static gboolean add_parts(Scan *scan, Module *module, const Image *concat)
{
    g_autoptr(GArray) parts = image_parts(concat);
    for (guint i = 0; parts && i < parts->len; i++)
        add_image(scan, module, &g_array_index(parts, Image, i));
    return parts != NULL;
}

static gboolean read_fatbins(Scan *scan, Span section, gboolean relocatable, GPtrArray *linked,
                             GError **error)
{
    g_autoptr(GArray) fatbins = fatbin_list(section, error);
    for (guint i = 0; fatbins && i < fatbins->len; i++) {
        const Fatbin *fatbin = &g_array_index(fatbins, Fatbin, i);
        Module *module = add_module(scan, relocatable);
        module->linked = linked && g_ptr_array_find(linked, fatbin->whole.data, NULL);
        Image image;
        for (Span rest = fatbin->entries; fatbin_next_image(&rest, &image);) {
            if ((image.kind == IMAGE_CUBIN || image.kind == IMAGE_PTX) && !image_looks_whole(&image))
                return error_set(error, STATUS_INPUT, "fatbin %u has a damaged %s image", i + 1,
                                 target_name(image.target));
            if (image.kind != IMAGE_CONCAT)
                add_image(scan, module, &image);
            else if (!add_parts(scan, module, &image))
                note_unknown(scan,
                             g_strdup("a fatbin's images are joined in a way that archproof cannot read"));
        }
    }
    return fatbins != NULL;
}

static gboolean read_sections(Scan *scan, Span file, const char *name, GError **error)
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
        if (!read_fatbins(scan, section, relocatable, linked, error)) {
            g_prefix_error(error, "in %s, ", name);
            return FALSE;
        }
    }
    return TRUE;
}

/* Each test gets the bytes from a marker on, and tells the real thing from code that merely looks for it. */
static gboolean is_fatbin(Span bytes)
{
    Image image;
    return bytes.size > 16 && fatbin_next_image(&(Span){bytes.data + 16, bytes.size - 16}, &image);
}

static gboolean is_cubin(Span bytes)
{
    ElfFacts facts;
    return elf_facts(bytes, &facts) && facts.machine == EM_CUDA;
}

static gboolean is_ptx(Span bytes)
{
    Span opening = {bytes.data, MIN(bytes.size, 4096)};
    opening.size = strnlen((const char *)opening.data, opening.size);
    return span_after(opening, ".entry ").data != NULL;
}

static const struct {
    const char *what, *marker;
    gboolean (*test)(Span bytes);
} signs[] = {
    {"fatbins", "\x50\xed\x55\xba\x01", is_fatbin},
    {"cubins", ELFMAG "\x02\x01\x01", is_cubin},
    {"PTX", "\n.target sm_", is_ptx},
};

static gboolean shows_sign(Span bytes, const char *marker, gboolean (*test)(Span bytes))
{
    while ((bytes = span_after(bytes, marker)).data)
        if (test((Span){bytes.data - strlen(marker), bytes.size + strlen(marker)}))
            return TRUE;
    return FALSE;
}

/* A sentence on the first device code that a program keeps in its own data and hands to the driver itself, as
 * cuFFT does, or NULL. Which of it serves which GPU is the program's secret. Only the first `depth` bytes of
 * each section are searched. */
static char *hidden_code(Span file, gsize depth)
{
    g_autoptr(GArray) sections = elf_data_sections(file);
    for (gsize j = 0; j < G_N_ELEMENTS(signs); j++)
        for (guint i = 0; i < sections->len; i++) {
            const ElfSection *section = &g_array_index(sections, ElfSection, i);
            if (g_strv_contains(
                    (const char *[]){FATBIN_SECTION, FATBIN_RELOCATABLE_SECTION, ".eh_frame", NULL},
                    section->name))
                continue;
            if (shows_sign((Span){section->content.data, MIN(section->content.size, depth)}, signs[j].marker,
                           signs[j].test))
                return g_strdup_printf("it keeps %s in %s, to load by rules of its own", signs[j].what,
                                       section->name);
        }
    return NULL;
}

static void read_needs(Binary *binary, Span file)
{
    /* Wheels that carry their own copy of a library put a hash in its name. */
    static const char cuda_library[] =
        "(?i)^lib(cuda|cudart|cudnn|cudss|cublas|cufft|cufile|curand|cusolver|cusparse|cutensor|cupti|"
        "custatevec|nccl|npp|nvblas|nvcomp|nvcuvid|nvfatbin|nvidia|nvinfer|nvjitlink|nvjpeg|nvrtc|nvshmem|"
        "nvtoolsext|nvvm)";
    g_autoptr(GPtrArray) needed = elf_needed(file.data, file.size);
    for (guint i = 0; i < needed->len; i++) {
        const char *name = needed->pdata[i], *version = strstr(name, ".so.");
        if (!regex_matches(name, cuda_library))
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

static gboolean read_elf(Scan *scan, Span file, GError **error)
{
    ElfFacts facts;
    Image image;
    if (!elf_facts(file, &facts))
        return error_set(error, STATUS_INPUT, DAMAGED_ELF);
    if (!scan->member)
        scan->binary->kind = kind_of(&facts);
    if (facts.machine == EM_CUDA) {
        if (!image_of_cubin(file, &image))
            return error_set(error, STATUS_INPUT, "the cubin names no arch");
        add_image(scan, add_module(scan, FALSE), &image);
        return TRUE;
    }
    if (facts.machine == EM_X86_64 || facts.machine == EM_AARCH64)
        scan->binary->machine = facts.machine == EM_X86_64 ? "x86-64" : "AArch64";
    if (!facts.has_sections)
        note_unknown(scan, g_strdup("it has no section table to find device code by"));
    /* A section that is kept for such code has some early on, and finding that saves reading the others. */
    if (!scan->binary->unknown)
        note_unknown(scan, hidden_code(file, 1 << 20) ?: hidden_code(file, G_MAXSIZE));
    read_needs(scan->binary, file);
    scan->binary->never_linked |= elf_imports(file, "__cudaRegisterLinkedBinary");
    return read_sections(scan, file, FATBIN_SECTION, error) &&
           read_sections(scan, file, FATBIN_RELOCATABLE_SECTION, error);
}

static gboolean read_archive(Scan *scan, Span file, GError **error)
{
    if (!span_starts_with(file, ARMAG))
        return error_set(error, STATUS_INPUT,
                         "a thin archive holds no code; inspect the objects that it names");
    ArMember member = {0};
    while (ar_next(file, &member)) {
        scan->member = member.name;
        if (!span_starts_with(member.content, ELFMAG)) {
            note_unknown(scan, g_strdup("it is not an ELF object"));
        } else if (!read_elf(scan, member.content, error)) {
            g_prefix_error(error, "%s: ", scan->member);
            return FALSE;
        }
    }
    return member.next >= file.size ||
           error_set(error, STATUS_INPUT, "the archive is cut short or damaged, at byte %zu", member.next);
}

static gboolean read_bare_fatbins(Scan *scan, Span file, GError **error)
{
    return read_fatbins(scan, file, FALSE, NULL, error);
}

static gboolean read_ptx(Scan *scan, Span file, GError **error)
{
    Image image;
    if (!image_of_ptx(file, &image))
        return error_set(error, STATUS_INPUT, "the PTX is cut short or damaged");
    add_image(scan, add_module(scan, FALSE), &image);
    return TRUE;
}

static const struct {
    const char *kind;
    gboolean (*read)(Scan *scan, Span file, GError **error);
} formats[] = {
    [FORMAT_ELF] = {NULL, read_elf},
    [FORMAT_ARCHIVE] = {"static archive", read_archive},
    [FORMAT_FATBIN] = {"fatbin", read_bare_fatbins},
    [FORMAT_PTX] = {"PTX", read_ptx},
};

static void module_clear(gpointer module)
{
    g_array_unref(((Module *)module)->targets);
    g_array_unref(((Module *)module)->zstd);
}

Binary *scan_binary(const char *path, Span bytes, FileFormat format, const ScanOptions *options,
                    GError **error)
{
    g_autoptr(Binary) binary = binary_new(path);
    binary->kind = formats[format].kind;
    g_autoptr(GArray) modules = g_array_new(FALSE, FALSE, sizeof(Module));
    g_array_set_clear_func(modules, module_clear);

    g_autoptr(GHashTable) kernels = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Scan scan = {binary, modules, options->kernels ? kernels : NULL, package_limit(bytes.size), NULL};
    gboolean read =
        formats[format].read(&scan, bytes, error) && modules_group(binary, modules, options, error);
    for (guint i = 0; i < binary->counts->len; i++) {
        ImageCount *count = &g_array_index(binary->counts, ImageCount, i);
        GArray *figures = g_hash_table_lookup(kernels, count->name);
        count->kernels = figures ? kernels_intern(g_array_ref(figures)) : NULL;
    }
    if (!read)
        g_prefix_error(error, "%s: ", path);
    return read ? g_steal_pointer(&binary) : NULL;
}
