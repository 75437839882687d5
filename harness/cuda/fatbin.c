#include "cuda/fatbin.h"

#include <lz4.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#include "base/error.h"

#define FATBIN_MAGIC 0xBA55ED50
#define UNPACKED_LIMIT (1 << 30)

/* NVIDIA does not document the layout. These offsets hold from CUDA 11 to 13, and all is little-endian. */
enum { FATBIN_VERSION = 4, FATBIN_HEADER_SIZE = 6, FATBIN_ENTRIES_SIZE = 8, FATBIN_HEADER = 16 };
enum {
    ENTRY_KIND = 0,
    ENTRY_HEADER_SIZE = 4,
    ENTRY_PAYLOAD_SIZE = 8,
    ENTRY_PACKED_SIZE = 16, /* the payload without its padding */
    ENTRY_OPTIONS = 20,     /* where the header has the offset and size of ptxas's options, or 0 */
    ENTRY_MINOR = 24,
    ENTRY_MAJOR = 26,
    ENTRY_ARCH = 28,
    ENTRY_NAME = 32, /* the offset and size of its source's name */
    ENTRY_FLAGS = 40,
    ENTRY_UNPACKED_SIZE = 56,
    ENTRY_HEADER = 64,
};
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8, KIND_CONCAT = 0x100 };
enum { IS_LZ4 = 0x2000, IS_ZSTD = 0x8000, IS_A = 0x100000, IS_F = 0x200000 };

static guint64 field(Span bytes, gsize offset, gsize width)
{
    guint64 value = 0;
    memcpy(&value, bytes.data + offset, width);
    return GUINT64_FROM_LE(value);
}

static Span take(Span *bytes, gsize size)
{
    Span taken = {bytes->data, size};
    *bytes = (Span){bytes->data + size, bytes->size - size};
    return taken;
}

/* Takes a header and its body, if both fit. */
static gboolean take_record(Span *bytes, guint64 header, guint64 body_size, Span *whole, Span *body)
{
    if (header > bytes->size || body_size > bytes->size - header)
        return FALSE;
    *whole = take(bytes, header + body_size);
    *body = (Span){whole->data + header, body_size};
    return TRUE;
}

static ImageKind image_kind(guint64 kind)
{
    switch (kind) {
    case KIND_PTX:
        return IMAGE_PTX;
    case KIND_CUBIN:
        return IMAGE_CUBIN;
    case KIND_LTO:
        return IMAGE_LTO;
    case KIND_CONCAT:
        return IMAGE_CONCAT;
    default:
        return IMAGE_OTHER;
    }
}

static gboolean read_target(Span header, Image *image)
{
    guint64 arch = field(header, ENTRY_ARCH, 4), flags = field(header, ENTRY_FLAGS, 8);
    image->kind = image_kind(field(header, ENTRY_KIND, 2));
    if (image->kind < IMAGE_CONCAT && (arch < 10 || arch > 999))
        return FALSE;
    image->target = (Target){(guint16)arch, 0, image->kind != IMAGE_CUBIN};
    if (flags & (IS_A | IS_F))
        image->target.suffix = flags & IS_A ? 'a' : 'f';
    image->isa = 0;
    if (image->kind == IMAGE_PTX)
        image->isa = (int)(field(header, ENTRY_MAJOR, 2) * 10 + field(header, ENTRY_MINOR, 2));
    return TRUE;
}

Span fatbin_find_next(Span *bytes)
{
    static const char opening[] = "\x50\xed\x55\xba\x01";
    while ((*bytes = span_after(*bytes, opening)).data) {
        Span rest = {bytes->data - strlen(opening), bytes->size + strlen(opening)}, whole, entries;
        if (rest.size >= FATBIN_HEADER && field(rest, FATBIN_HEADER_SIZE, 2) == FATBIN_HEADER &&
            take_record(&rest, FATBIN_HEADER, field(rest, FATBIN_ENTRIES_SIZE, 8), &whole, &entries)) {
            *bytes = rest;
            return whole;
        }
    }
    return *bytes;
}

gboolean fatbin_next_image(Span *entries, Image *image)
{
    Span rest = *entries;
    if (rest.size < ENTRY_HEADER || field(rest, ENTRY_HEADER_SIZE, 4) < ENTRY_HEADER ||
        !take_record(&rest, field(rest, ENTRY_HEADER_SIZE, 4), field(rest, ENTRY_PAYLOAD_SIZE, 8),
                     &image->entry, &image->payload))
        return FALSE;

    Span header = image->entry;
    if (!read_target(header, image))
        return FALSE;
    guint64 flags = field(header, ENTRY_FLAGS, 8);
    image->concat_offset = image->concat_size = 0;
    image->packing = PACKING_NONE;
    image->unpacked_size = image->payload.size;
    if (flags & (IS_LZ4 | IS_ZSTD)) {
        image->packing = flags & IS_LZ4 ? PACKING_LZ4 : PACKING_ZSTD;
        image->unpacked_size = field(header, ENTRY_UNPACKED_SIZE, 8);
        if (field(header, ENTRY_PACKED_SIZE, 4) > image->payload.size)
            return FALSE;
        image->payload.size = field(header, ENTRY_PACKED_SIZE, 4);
    }
    *entries = rest;
    return TRUE;
}

Span image_options(const Image *image)
{
    Span header = image->entry;
    /* A bare image has no header. */
    if (header.size < ENTRY_HEADER || header.data == image->payload.data)
        return (Span){0};
    guint64 at = field(header, ENTRY_OPTIONS, 4);
    if (!at || at > header.size - 8)
        return (Span){0};
    guint64 offset = field(header, at, 4), size = field(header, at + 4, 4);
    return offset + size <= header.size ? (Span){header.data + offset, size} : (Span){0};
}

/* Where the text ends whose offset and size are at `at`, with its terminator and padding. */
static guint64 text_end(Span header, guint64 at)
{
    if (at > header.size - 8)
        return G_MAXUINT64;
    guint64 size = field(header, at + 4, 4);
    return field(header, at, 4) + (size ? (size + 8) / 8 * 8 : 0);
}

/* After its own header come a count, a size, and a header for each part. Those hold the part's offset where
 * others hold their own size, which therefore has to be worked out. */
GArray *image_parts(const Image *concat)
{
    Span rest = {concat->entry.data, field(concat->entry, ENTRY_HEADER_SIZE, 4)};
    if (rest.size < ENTRY_HEADER + 8 || concat->packing == PACKING_NONE)
        return NULL;
    guint64 count = field(take(&rest, ENTRY_HEADER + 8), ENTRY_HEADER, 4);
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Image));
    while (parts->len < count && rest.size >= ENTRY_HEADER) {
        Image part = *concat;
        part.entry.size /= count;
        part.concat_size = concat->unpacked_size;
        part.concat_offset = field(rest, ENTRY_HEADER_SIZE, 4);
        part.unpacked_size = field(rest, ENTRY_PAYLOAD_SIZE, 8);
        guint64 options = field(rest, ENTRY_OPTIONS, 4);
        guint64 size =
            MAX(MAX(ENTRY_HEADER, text_end(rest, ENTRY_NAME)), options ? text_end(rest, options) : 0);
        if (size > rest.size || !read_target(rest, &part) || part.kind == IMAGE_CONCAT)
            return NULL;
        take(&rest, size);
        g_array_append_val(parts, part);
    }
    return parts->len == count && rest.size == 0 ? g_steal_pointer(&parts) : NULL;
}

gboolean fatbin_has_magic(Span bytes)
{
    return bytes.size >= 4 && field(bytes, 0, 4) == FATBIN_MAGIC;
}

/* Linkers pad between fatbins, and a slice has zeros where its other images were. */
static void skip_zeros(Span *bytes)
{
    while (bytes->size >= 8 && field(*bytes, 0, 8) == 0)
        take(bytes, 8);
    while (bytes->size > 0 && bytes->data[0] == 0)
        take(bytes, 1);
}

/* NULL, or what is wrong with it. */
static const char *take_fatbin(Span *bytes, Fatbin *fatbin)
{
    if (!fatbin_has_magic(*bytes))
        return "does not start as a fatbin does";
    if (bytes->size < FATBIN_HEADER)
        return "is cut short";
    guint64 header = field(*bytes, FATBIN_HEADER_SIZE, 2);
    if (field(*bytes, FATBIN_VERSION, 2) != 1 || header < FATBIN_HEADER)
        return "has a header of an unknown version";
    if (!take_record(bytes, header, field(*bytes, FATBIN_ENTRIES_SIZE, 8), &fatbin->whole, &fatbin->entries))
        return "is cut short";
    Image image;
    for (Span rest = fatbin->entries; rest.size > 0;)
        if (!fatbin_next_image(&rest, &image))
            return "has a damaged image";
    return NULL;
}

GArray *fatbin_list(Span section, GError **error)
{
    g_autoptr(GArray) fatbins = g_array_new(FALSE, FALSE, sizeof(Fatbin));
    Span rest = section;
    for (skip_zeros(&rest); rest.size > 0; skip_zeros(&rest)) {
        Fatbin fatbin;
        gsize offset = section.size - rest.size;
        const char *fault = take_fatbin(&rest, &fatbin);
        if (fault) {
            error_set(error, STATUS_INPUT, "fatbin %u, at byte %zu, %s", fatbins->len + 1, offset, fault);
            return NULL;
        }
        g_array_append_val(fatbins, fatbin);
    }
    return g_steal_pointer(&fatbins);
}

static gboolean image_is(const Image *image, Target target)
{
    return (image->kind == IMAGE_CUBIN || image->kind == IMAGE_PTX) &&
           target_compare(image->target, target) == 0;
}

gboolean fatbin_holds(const Fatbin *fatbin, Target target)
{
    Image image;
    for (Span rest = fatbin->entries; fatbin_next_image(&rest, &image);)
        if (image_is(&image, target))
            return TRUE;
    return FALSE;
}

GBytes *fatbin_slice(const Fatbin *fatbin, Target target)
{
    gsize header = fatbin->whole.size - fatbin->entries.size;
    GString *slice = g_string_new_len((const char *)fatbin->whole.data, (gssize)header);
    Image image;
    for (Span rest = fatbin->entries; fatbin_next_image(&rest, &image);)
        if (image_is(&image, target))
            g_string_append_len(slice, (const char *)image.entry.data, (gssize)image.entry.size);
    guint64 size = GUINT64_TO_LE(slice->len - header);
    memcpy(slice->str + FATBIN_ENTRIES_SIZE, &size, sizeof size);
    return g_string_free_to_bytes(slice);
}

/* Faulting in small pages costs half as much as the unpacking itself. NULL if there is no memory. */
static void *allocate(gsize size)
{
    enum { HUGE_PAGE = 2 << 20 };
    void *bytes = NULL;
    if (size < HUGE_PAGE / 2)
        return g_try_malloc(size);
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    if (posix_memalign(&bytes, HUGE_PAGE, size) == 0)
        madvise(bytes, size, MADV_HUGEPAGE);
    return bytes;
}

GBytes *image_unpack(const Image *image)
{
    Span packed = image->payload;
    if (image->packing == PACKING_NONE)
        return g_bytes_new_static(packed.data, packed.size);
    gsize room = image->concat_size ? image->concat_size : image->unpacked_size;
    g_autofree char *bytes = MAX(room, packed.size) <= UNPACKED_LIMIT ? allocate(room) : NULL;
    if (!bytes)
        return NULL;
    /* Both libraries' error values are larger than any `room`, once unsigned. */
    gsize size = image->packing == PACKING_ZSTD ? ZSTD_decompress(bytes, room, packed.data, packed.size)
                                                : (gsize)LZ4_decompress_safe((const char *)packed.data, bytes,
                                                                             (int)packed.size, (int)room);
    if (size > room)
        return NULL;
    g_autoptr(GBytes) all = g_bytes_new_take(g_steal_pointer(&bytes), size);
    if (!image->concat_size)
        return g_steal_pointer(&all);
    gboolean fits = image->concat_offset <= size && image->unpacked_size <= size - image->concat_offset;
    return fits ? g_bytes_new_from_bytes(all, image->concat_offset, image->unpacked_size) : NULL;
}
