#include "inspect/fatbin_marks.h"

#include "base/hash.h"
#include "inspect/file_kind.h"
#include "packages/package.h"

/* Its start is enough to tell a fatbin, since that has its size, and its first image's names. */
enum { MARKED_BYTES = 1 << 16 };

TextList fatbin_marks(const char *path)
{
    g_autoptr(GMappedFile) file =
        path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    Span rest = span_of_file(file);
    if (!rest.size || file_format(package_opening(rest)) == FORMAT_NONE)
        return NULL;
    g_autoptr(GPtrArray) marks = words_new();
    for (Span fatbin; (fatbin = fatbin_find_next(&rest)).size;)
        words_add(marks, digest_of(fatbin.data, MIN(fatbin.size, MARKED_BYTES)).hex, NULL);
    if (!marks->len)
        words_add(marks, digest_of(span_of_file(file).data, span_of_file(file).size).hex, NULL);
    return text_list_of(words_strv(marks));
}
