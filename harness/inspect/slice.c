#include "inspect/slice.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "inspect/elf.h"

static gboolean add_holders(GArray *holders, Span file, const char *name, Target target, GError **error)
{
    g_autoptr(GArray) sections = elf_sections(file, name);
    if (!sections)
        return error_set(error, STATUS_INPUT, "it is not a whole ELF file");
    for (guint i = 0; i < sections->len; i++) {
        g_autoptr(GArray) fatbins = fatbin_list(g_array_index(sections, Span, i), error);
        if (!fatbins)
            return FALSE;
        for (guint j = 0; j < fatbins->len; j++)
            if (fatbin_holds(&g_array_index(fatbins, Fatbin, j), target))
                g_array_append_val(holders, g_array_index(fatbins, Fatbin, j));
    }
    return TRUE;
}

static int compare_places(gconstpointer a, gconstpointer b)
{
    const guint8 *first = ((const Fatbin *)a)->whole.data, *second = ((const Fatbin *)b)->whole.data;
    return (first > second) - (first < second);
}

/* The fatbins of the named sections that hold `target`, in the order of the file. */
static GArray *find_holders(const char *binary, Span file, const char *const *sections, Target target,
                            GError **error)
{
    g_autoptr(GArray) holders = g_array_new(FALSE, FALSE, sizeof(Fatbin));
    for (; *sections; sections++)
        if (!add_holders(holders, file, *sections, target, error)) {
            g_prefix_error(error, "cannot slice %s: ", binary);
            return NULL;
        }
    g_array_sort(holders, compare_places);
    return g_steal_pointer(&holders);
}

static gboolean write_at(int fd, Span bytes, gsize offset)
{
    for (gsize done = 0; done < bytes.size;) {
        ssize_t count = pwrite(fd, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return FALSE;
        done += (gsize)MAX(count, 0);
    }
    return TRUE;
}

/* The other images are never read or written: they become holes in the file, which read as zeros. */
static gboolean write_sparse(int fd, Span file, const GArray *holders, Target target)
{
    gsize done = 0;
    for (guint i = 0; i < holders->len; i++) {
        const Fatbin *fatbin = &g_array_index(holders, Fatbin, i);
        gsize start = (gsize)(fatbin->whole.data - file.data);
        g_autoptr(GBytes) slice = fatbin_slice(fatbin, target);
        if (!write_at(fd, (Span){file.data + done, start - MIN(start, done)}, done) ||
            !write_at(fd, span_of_bytes(slice), start))
            return FALSE;
        done = start + fatbin->whole.size;
    }
    return write_at(fd, (Span){file.data + done, file.size - done}, done) &&
           ftruncate(fd, (off_t)file.size) == 0;
}

int slice_write(const char *binary, Target target, const char *slice, GError **error)
{
    static const char *const sections[] = {FATBIN_SECTION, FATBIN_RELOCATABLE_SECTION, NULL};
    g_autoptr(GMappedFile) file = g_mapped_file_new(binary, FALSE, error);
    g_autoptr(GArray) holders =
        file ? find_holders(binary, span_of_file(file), sections, target, error) : NULL;
    if (!holders)
        return -1;

    /* A new inode, since an earlier slice by this name may still be mapped or running. */
    unlink(slice);
    int fd = open(slice, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0777);
    int failure = fd >= 0 && write_sparse(fd, span_of_file(file), holders, target) ? 0 : errno;
    if (fd >= 0 && close(fd) != 0 && !failure)
        failure = errno;
    if (!failure)
        return (int)holders->len;
    unlink(slice);
    error_set(error, STATUS_ENVIRONMENT, "cannot write %s: %s", slice, g_strerror(failure));
    return -1;
}

GPtrArray *slice_fatbins(const char *binary, const char *section, Target target, GError **error)
{
    const char *const sections[] = {section, NULL};
    g_autoptr(GMappedFile) file = g_mapped_file_new(binary, FALSE, error);
    g_autoptr(GArray) holders =
        file ? find_holders(binary, span_of_file(file), sections, target, error) : NULL;
    if (!holders)
        return NULL;
    GPtrArray *slices = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < holders->len; i++)
        g_ptr_array_add(slices, fatbin_slice(&g_array_index(holders, Fatbin, i), target));
    return slices;
}
