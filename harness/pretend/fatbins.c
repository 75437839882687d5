#include "pretend/fatbins.h"

#include <ar.h>
#include <elf.h>

#include "base/files.h"
#include "build/ptx_store.h"
#include "cuda/load.h"
#include "inspect/ar.h"
#include "inspect/elf.h"
#include "inspect/image.h"

GArray *fatbin_images(const Fatbin *fatbin)
{
    GArray *images = g_array_new(FALSE, FALSE, sizeof(Image));
    Image image;
    if (!fatbin->entries.data &&
        (image_of_cubin(fatbin->whole, &image) || image_of_ptx(fatbin->whole, &image)))
        g_array_append_val(images, image);
    for (Span rest = fatbin->entries; fatbin_next_image(&rest, &image);)
        g_array_append_val(images, image);
    return images;
}

gboolean fatbin_find(const Fatbin *fatbin, ImageKind kind, Target target, Image *image)
{
    g_autoptr(GArray) images = fatbin_images(fatbin);
    for (guint i = 0; i < images->len; i++) {
        *image = g_array_index(images, Image, i);
        if (image->kind == kind && (!target.arch || target_compare(image->target, target) == 0))
            return TRUE;
    }
    return FALSE;
}

gboolean fatbin_choose(const Fatbin *fatbin, int arch, Image *image)
{
    g_autoptr(GArray) images = fatbin_images(fatbin);
    g_autoptr(TargetSet) targets = target_set_new();
    for (guint i = 0; i < images->len; i++)
        if (g_array_index(images, Image, i).kind <= IMAGE_PTX)
            target_set_add(targets, g_array_index(images, Image, i).target);
    Target chosen;
    return load_choose(targets, 0, arch, 0, &chosen) != LOAD_NO_IMAGE &&
           fatbin_find(fatbin, chosen.ptx ? IMAGE_PTX : IMAGE_CUBIN, chosen, image);
}

gboolean cubin_is_device_runtime(GBytes *cubin)
{
    g_autoptr(GArray) symbols = elf_symbols(span_of_bytes(cubin));
    for (guint i = 0; i < symbols->len; i++)
        if (g_array_index(symbols, ElfSymbol, i).defined &&
            g_str_has_suffix(g_array_index(symbols, ElfSymbol, i).name, "LaunchDeviceV2"))
            return TRUE;
    return FALSE;
}

gboolean fatbin_is_stored(const Fatbin *fatbin, int arch, const char *ptx_store)
{
    Image image;
    gboolean found = (fatbin_choose(fatbin, arch, &image) && image.kind == IMAGE_CUBIN) ||
                     fatbin_find(fatbin, IMAGE_CUBIN, TARGET_HOST, &image);
    g_autoptr(GBytes) cubin = found && ptx_store ? image_unpack(&image) : NULL;
    g_autoptr(GBytes) ptx = cubin ? ptx_store_find(ptx_store, cubin) : NULL;
    return ptx != NULL;
}

void image_add_kernels(const Image *image, KernelTable *kernels)
{
    g_autoptr(GBytes) content = image_unpack(image);
    if (content && image->kind == IMAGE_PTX)
        kernel_table_read_ptx(kernels, span_of_bytes(content));
    else if (content && !cubin_is_device_runtime(content))
        kernel_table_read_cubin(kernels, span_of_bytes(content), image->target.arch);
}

static void visit_section(Span file, const char *name, FatbinVisitor visit, gpointer data)
{
    g_autoptr(GArray) sections = elf_sections(file, name);
    for (guint i = 0; sections && i < sections->len; i++) {
        g_autoptr(GArray) fatbins = fatbin_list(g_array_index(sections, Span, i), NULL);
        for (guint j = 0; fatbins && j < fatbins->len; j++)
            visit(&g_array_index(fatbins, Fatbin, j), strcmp(name, FATBIN_SECTION) != 0, data);
    }
}

static void collect(const Fatbin *fatbin, gboolean relocatable G_GNUC_UNUSED, gpointer fatbins)
{
    g_array_append_vals(fatbins, fatbin, 1);
}

GArray *fatbins_in(Span bytes)
{
    GArray *fatbins = fatbin_has_magic(bytes) ? fatbin_list(bytes, NULL) : NULL;
    if (fatbins)
        return fatbins;
    fatbins = g_array_new(FALSE, FALSE, sizeof(Fatbin));
    visit_section(bytes, FATBIN_RELOCATABLE_SECTION, collect, fatbins);
    for (ArMember member = {0}; ar_next(bytes, &member);)
        visit_section(member.content, FATBIN_RELOCATABLE_SECTION, collect, fatbins);
    if (!fatbins->len)
        collect(&(Fatbin){.whole = bytes}, FALSE, fatbins);
    return fatbins;
}

gboolean fatbins_are_relocatable(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GArray) sections = file ? elf_sections(span_of_file(file), FATBIN_RELOCATABLE_SECTION) : NULL;
    return sections && sections->len > 0;
}

static void visit_elf(Span file, FatbinVisitor visit, gpointer data)
{
    visit_section(file, FATBIN_SECTION, visit, data);
    visit_section(file, FATBIN_RELOCATABLE_SECTION, visit, data);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the folders */
void fatbins_visit(const char *path, gboolean archives, FatbinVisitor visit, gpointer data)
{
    g_autoptr(GPtrArray) names = files_list(path);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *inner = g_build_filename(path, name, NULL);
        if (*name != '.' && !g_str_has_suffix(name, "-packages") &&
            !g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
            fatbins_visit(inner, archives, visit, data);
    }
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    Span bytes = span_of_file(file);
    ElfFacts facts;
    if (span_starts_with(bytes, ELFMAG) && elf_facts(bytes, &facts) && facts.type != ET_REL)
        visit_elf(bytes, visit, data);
    for (ArMember member = {0}; archives && span_starts_with(bytes, ARMAG) && ar_next(bytes, &member);)
        visit_elf(member.content, visit, data);
}

/* The headers are those that fatbinary writes for relocatable code. */
GBytes *fatbin_for_linking(GBytes *code, gboolean is_ptx, int arch)
{
    gsize size = code ? g_bytes_get_size(code) : 0, padded = (size + 8) / 8 * 8;
    Target target;
    int isa = 17;
    if (is_ptx && ptx_read_header(g_bytes_get_data(code, NULL), size, &target, &isa))
        arch = target.arch;
    struct {
        guint32 magic;
        guint16 version, header_size;
        guint64 size;
        guint16 kind, entry_version;
        guint32 entry_size;
        guint64 payload_size;
        guint32 packed_size, options_place;
        guint16 minor, major;
        guint32 arch;
        guint64 name, flags, unused[2];
        guint32 options_offset, options_size;
        char options[24];
    } header = {0xBA55ED50,
                1,
                16,
                code ? 96 + padded : 0,
                is_ptx ? 1 : 2,
                0x101,
                96,
                padded,
                0,
                64,
                (guint16)(isa % 10),
                (guint16)(isa / 10),
                (guint32)arch,
                0,
                0x11,
                {0},
                72,
                16,
                "--compile-only  "};
    char *bytes = g_malloc0(sizeof header + padded);
    memcpy(bytes, &header, sizeof header);
    if (code)
        memcpy(bytes + sizeof header, g_bytes_get_data(code, NULL), size);
    return g_bytes_new_take(bytes, header.header_size + header.size);
}
