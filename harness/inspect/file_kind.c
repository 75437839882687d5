#include "inspect/file_kind.h"

#include <ar.h>
#include <elf.h>

#include "base/regex.h"
#include "cuda/ptx.h"
#include "packages/package.h"

/* A signature, as kernel modules end with, is shorter. */
#define APPENDED_ALLOWANCE 4096
#define SHORTEST_BASE64 128

typedef struct {
    const char *opening, *what;
} Sign;

static const char *find_sign(Span bytes, const Sign *signs, gsize count)
{
    for (gsize i = 0; i < count; i++)
        if (span_starts_with(bytes, signs[i].opening))
            return signs[i].what;
    return NULL;
}

static const char *base_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '!')
        name--;
    return name;
}

/* A container's mark for a deleted file, and macOS's for a file's attributes, are named after that file. */
static gboolean is_mark(const char *path)
{
    return g_str_has_prefix(base_name(path), ".wh.") || g_str_has_prefix(base_name(path), "._");
}

static gboolean is_named(const char *path, const char *pattern)
{
    return regex_matches(base_name(path), pattern) && !is_mark(path);
}

FileFormat file_format(Span bytes)
{
    Target target;
    int isa;
    if (span_starts_with(bytes, ELFMAG))
        return FORMAT_ELF;
    if (span_starts_with(bytes, ARMAG) || span_starts_with(bytes, "!<thin>\n"))
        return FORMAT_ARCHIVE;
    if (fatbin_has_magic(bytes))
        return FORMAT_FATBIN;
    return bytes.size && ptx_read_header((const char *)bytes.data, bytes.size, &target, &isa) ? FORMAT_PTX
                                                                                              : FORMAT_NONE;
}

gboolean file_has_binary_name(const char *path)
{
    return is_named(path, "(?i)\\.(so(\\.[0-9]+)*|a|o|cubin|fatbin|ptx|dll|pyd|dylib)$");
}

gboolean file_is_script(const char *path, Span opening)
{
    return span_starts_with(opening, "#!") || g_str_has_suffix(path, ".sh") ||
           g_str_has_suffix(path, ".run") || g_str_has_suffix(path, ".shar");
}

gboolean file_is_package(const char *path, Span opening)
{
    return package_has_magic(opening) ||
           (package_has_name(path) && !is_mark(path) && file_format(opening) == FORMAT_NONE &&
            !file_is_script(path, opening));
}

gboolean file_is_binary(const char *path, Span opening)
{
    return file_format(opening) != FORMAT_NONE ||
           /* A linker script takes a library's name. */
           (file_has_binary_name(path) && !span_after(opening, "GROUP").data &&
            !span_after(opening, "INPUT").data);
}

static const char *packing_by_magic(Span opening)
{
    static const Sign signs[] = {
        {"\x1f\x9d", "it is packed with `compress`"},
        {"\x89LZO", "it is packed with lzop"},
        {"\x02\x21\x4c\x18", "it is packed with LZ4's legacy format"},
        {"LRZI", "it is packed with lrzip"},
        {"7kSt", "it is packed with zpaq"},
        {"BZ3v1", "it is packed with bzip3"},
        {"bvx2", "it is packed with LZFSE"},
        {"MSCF", "it is a cabinet archive"},
        {"xar!", "it is a xar archive"},
        {"\xc7\x71", "it is a binary cpio archive"},
        {"QFI\xfb", "it is a disk image"},
        {"Salted__", "it is encrypted"},
        {"age-encryption.org/", "it is encrypted"},
        {"-----BEGIN PGP MESSAGE", "it is encrypted"},
    };
    if (opening.size > 13 && memcmp(opening.data, "\x5d\0\0", 3) == 0 &&
        memcmp(opening.data + 5, "\xff\xff\xff\xff\xff\xff\xff\xff", 8) == 0)
        return "it is packed with LZMA";
    if (opening.size > 10 && memcmp(opening.data, "\xff\6\0\0sNaPpY", 10) == 0)
        return "it is packed with Snappy";
    return find_sign(opening, signs, G_N_ELEMENTS(signs));
}

static gboolean starts_as_code(Span bytes)
{
    Span opening = package_opening(bytes);
    return package_has_magic(opening) || file_format(opening) != FORMAT_NONE || packing_by_magic(opening);
}

static gboolean is_base64(guint8 c)
{
    return g_ascii_isalnum(c) || c == '+' || c == '/';
}

/* Scripts also carry keys and pictures in base64, so each run of it is judged by what it starts with. A run
 * may go on over lines, and so take in a word from the line before it. */
static gboolean has_base64_code(Span script)
{
    for (gsize start = 0, end; start < script.size; start = end + 1) {
        for (end = start; end < script.size && is_base64(script.data[end]);)
            end++;
        if (end - start < SHORTEST_BASE64 / 4)
            continue;
        while (end < script.size &&
               (is_base64(script.data[end]) || script.data[end] == '\n' || script.data[end] == '\r'))
            end++;
        guint8 decoded[PACKAGE_OPENING + 3];
        int state = 0;
        guint saved = 0;
        gsize size = g_base64_decode_step((const char *)script.data + start,
                                          MIN(end - start, PACKAGE_OPENING * 4 / 3), decoded, &state, &saved);
        if (end - start >= SHORTEST_BASE64 && starts_as_code((Span){decoded, size}))
            return TRUE;
    }
    return FALSE;
}

/* "begin 644 name", and then a full line, which starts with M. */
static gboolean has_uuencoded_file(Span script)
{
    while ((script = span_after(script, "begin ")).size)
        if (g_ascii_isdigit(script.data[0]) &&
            span_starts_with(span_after(package_opening(script), "\n"), "M"))
            return TRUE;
    return FALSE;
}

static gboolean is_text(Span bytes)
{
    for (gsize i = 0; i < bytes.size; i++)
        if (bytes.data[i] < '\a')
            return FALSE;
    return TRUE;
}

/* Some packings, such as Brotli, have no magic. Nor has the second part of a split archive. */
static gboolean has_packed_name(const char *path)
{
    return is_named(
        path,
        "(?i)\\.(br|lzma|lzo|lz4?|z|zz|zlib|sz|gz|bz[23]?|xz|zstd?|lrz|enc|cpio|erofs|"
        "ext[234]|img|vmdk|vhdx?|z[0-9]{2})$|"
        "(?<!^ld)\\.(so|cubin|fatbin|ptx|tar|tgz|whl|zip|conda|deb|rpm)\\.(?!.*(sig|sign|p7s|pyc|chk)$)");
}

const char *file_packing(const char *path, Span bytes)
{
    Span opening = package_opening(bytes);
    if (file_is_script(path, opening) &&
        (!is_text(span_without_last_zeros(bytes)) || has_base64_code(bytes) || has_uuencoded_file(bytes)))
        return "it is a script that carries packed data, as an installer does";
    return packing_by_magic(opening)
               ?: !is_text(opening) && has_packed_name(path)
                  ? "it is packed in a way that archproof does not know"
                  : NULL;
}

const char *file_appended_packing(Span rest)
{
    return span_without_last_zeros(rest).size > APPENDED_ALLOWANCE || starts_as_code(rest)
               ? "data follows the end of the ELF file, as in an installer"
               : NULL;
}

const char *file_describe_other(Span opening)
{
    static const Sign signs[] = {
        {"MZ", "a Windows binary, and only Linux ones can be inspected"},
        {"\xcf\xfa\xed\xfe", "a macOS binary, and only Linux ones can be inspected"},
        {"\xff\xfe", "UTF-16 text, which no driver reads; save it as ASCII"},
        {"\xfe\xff", "UTF-16 text, which no driver reads; save it as ASCII"},
        {"{\"type\":\"run\"", "a results file, which `compare` takes unpacked and with another"},
        {"version https://git-lfs", "a Git LFS pointer; run `git lfs pull`"},
    };
    return find_sign(opening, signs, G_N_ELEMENTS(signs))
               ?: opening.size ? "not an ELF file, static archive, fatbin, cubin, PTX file or package"
                               : "empty";
}
