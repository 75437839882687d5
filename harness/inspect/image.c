#include "inspect/image.h"

#include <elf.h>
#include <zstd.h>

#include "base/text.h"
#include "cuda/load.h"
#include "cuda/ptx.h"
#include "inspect/elf.h"

/* Cubins have ABI 7 before CUDA 13, except those for Blackwell. ABI 8 moves the arch within the flags. */
enum { CUBIN_NEW_ABI = 8, OLD_ABI_FLAG_A = 0x800, NEW_ABI_FLAG_A = 0x8 };

/* The word after `marker` in the note in which ABI 8 records its tool and options, or NULL. */
static char *tool_note_word(Span cubin, const char *marker)
{
    g_autoptr(GArray) notes = elf_sections(cubin, ".note.nv.tkinfo");
    Span rest = notes && notes->len ? span_after(g_array_index(notes, Span, 0), marker) : (Span){NULL, 0};
    gsize length = 0;
    while (length < rest.size && g_ascii_isgraph(rest.data[length]))
        length++;
    return g_strndup((const char *)rest.data, length);
}

static Target cubin_target(Span cubin, const ElfFacts *facts)
{
    if (facts->abi_version < CUBIN_NEW_ABI)
        return (Target){facts->flags & 0xff, facts->flags & OLD_ABI_FLAG_A ? 'a' : 0, 0};
    /* Only the note tells the `f` form, and from CUDA 13 the `a` form too. */
    Target target = {facts->flags >> 8 & 0xff, facts->flags & NEW_ABI_FLAG_A ? 'a' : 0, 0}, noted;
    g_autofree char *name = tool_note_word(cubin, "-arch ");
    return name && target_parse(name, &noted) && noted.arch == target.arch ? target_as_cubin(noted) : target;
}

static int cubin_toolkit(Span cubin, const ElfFacts *facts)
{
    if (facts->abi_version < CUBIN_NEW_ABI)
        return facts->version < 1000 ? (int)(facts->version / 10 * 1000 + facts->version % 10 * 10) : 0;
    g_autofree char *release = tool_note_word(cubin, "release ");
    if (release)
        return load_cuda_number(release);
    return cubin_target(cubin, facts).arch < 100 ? 13000 : 12080;
}

static Image bare_image(Span file, ImageKind kind)
{
    return (Image){.kind = kind, .entry = file, .payload = file, .unpacked_size = file.size};
}

gboolean image_of_cubin(Span file, Image *image)
{
    ElfFacts facts;
    if (!elf_facts(file, &facts) || facts.machine != EM_CUDA)
        return FALSE;
    *image = bare_image(file, IMAGE_CUBIN);
    image->target = cubin_target(file, &facts);
    return image->target.arch >= 10;
}

gboolean image_of_ptx(Span file, Image *image)
{
    *image = bare_image(file, IMAGE_PTX);
    return file.size > 0 &&
           ptx_read_header((const char *)file.data, file.size, &image->target, &image->isa) &&
           ptx_is_balanced((const char *)file.data, file.size);
}

gboolean image_looks_whole(const Image *image)
{
    Span payload = image->payload;
    Target target;
    int isa;
    if (image->packing != PACKING_NONE)
        return image->packing == PACKING_LZ4 ||
               !ZSTD_isError(ZSTD_findFrameCompressedSize(payload.data, payload.size));
    return image->kind == IMAGE_CUBIN
               ? elf_is_whole(payload.data, payload.size)
               : ptx_read_header((const char *)payload.data, payload.size, &target, &isa);
}

/* The tools have symbols of their own, and headers such as Thrust's leave constants in every file. */
static gboolean is_users(const char *name)
{
    return *name != '.' && *name != '$' && !strstr(name, "_INTERNAL_");
}

static gboolean read_cubin(Span cubin, ImageContent *content)
{
    ElfFacts facts;
    if (!elf_facts(cubin, &facts) || facts.machine != EM_CUDA)
        return FALSE;
    g_autoptr(GArray) symbols = elf_symbols(cubin);
    g_autoptr(GPtrArray) others = words_new();
    for (guint i = 0; i < symbols->len; i++) {
        const ElfSymbol *symbol = &g_array_index(symbols, ElfSymbol, i);
        if (!symbol->defined)
            continue;
        if (symbol->kernel)
            words_add(content->names, symbol->name, NULL);
        else if (is_users(symbol->name))
            words_add(others, symbol->name, NULL);
    }
    if (content->names->len == 0)
        words_add_all(content->names, words_strv(others));
    content->toolkit = cubin_toolkit(cubin, &facts);
    content->empty = content->names->len == 0;
    return TRUE;
}

static void add_kernel(const char *name, PtxBody body G_GNUC_UNUSED, gpointer names)
{
    words_add(names, name, NULL);
}

static gboolean read_ptx(Span ptx, ImageContent *content)
{
    Target target;
    int isa;
    if (ptx.size == 0 || !ptx_read_header((const char *)ptx.data, ptx.size, &target, &isa))
        return FALSE;
    ptx_visit_kernels((const char *)ptx.data, ptx.size, add_kernel, content->names);
    content->empty = content->names->len == 0 && !span_after(ptx, ".func").data &&
                     !span_after(ptx, ".global").data && !span_after(ptx, ".const").data;
    return TRUE;
}

ImageContent *image_read(const Image *image)
{
    g_autoptr(GBytes) bytes = image_unpack(image);
    g_autoptr(ImageContent) content = g_new0(ImageContent, 1);
    content->names = words_new();
    if (!bytes || !(image->kind == IMAGE_CUBIN ? read_cubin : read_ptx)(span_of_bytes(bytes), content))
        return NULL;
    return g_steal_pointer(&content);
}

void image_content_free(ImageContent *content)
{
    g_ptr_array_unref(content->names);
    g_free(content);
}

char *image_plain_name(const char *mangled)
{
    if (!g_str_has_prefix(mangled, "_Z"))
        return g_strdup(mangled);
    gboolean nested = mangled[2] == 'N';
    g_autoptr(GPtrArray) parts = words_new();
    for (const char *at = mangled + 2 + nested; nested || parts->len == 0;) {
        char *part;
        at += strspn(at, "KL"); /* const, static */
        guint64 length = g_ascii_isdigit(*at) ? g_ascii_strtoull(at, &part, 10) : 0;
        if (length == 0 || strnlen(part, length) < length)
            break;
        if (!g_str_has_prefix(part, "_GLOBAL__N") && !g_str_has_prefix(part, "_INTERNAL_"))
            g_ptr_array_add(parts, g_strndup(part, length));
        at = part + length;
    }
    return parts->len ? words_join("::", parts) : g_strdup(mangled);
}
