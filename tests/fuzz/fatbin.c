/* The fatbin reader, with what follows it: unpacking, PTX and slices. */
#include "cuda/fatbin.h"
#include "cuda/ptx.h"
#include "fuzz.h"

static void check_kernel(const char *name, PtxBody body G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
    g_assert_nonnull(name);
}

static void check_payload(const Image *image)
{
    /* Under ASan, a large allocation costs as much as thousands of runs. */
    g_autoptr(GBytes) bytes = image->unpacked_size < (1 << 20) ? image_unpack(image) : NULL;
    if (bytes && image->kind == IMAGE_PTX)
        ptx_visit_kernels(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), check_kernel, NULL);
}

static void check_slice(const Fatbin *fatbin, Target target)
{
    g_autoptr(GBytes) slice = fatbin_slice(fatbin, target);
    g_assert_cmpuint(g_bytes_get_size(slice), <=, fatbin->whole.size);
    g_autoptr(GArray) again = fatbin_list(span_of_bytes(slice), NULL);
    g_assert_cmpuint(again->len, ==, 1);
    const Fatbin *sliced = &g_array_index(again, Fatbin, 0);
    g_assert_cmpint(fatbin_holds(sliced, target), ==, fatbin_holds(fatbin, target));
    Image image;
    for (Span rest = sliced->entries; fatbin_next_image(&rest, &image);)
        g_assert_cmpint(target_compare(image.target, target), ==, 0);
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) fatbins = fatbin_list((Span){data, size}, &error);
    fuzz_check_result(fatbins, error);
    for (guint i = 0; fatbins && i < fatbins->len; i++) {
        const Fatbin *fatbin = &g_array_index(fatbins, Fatbin, i);
        Span rest = fatbin->entries;
        for (Image image; fatbin_next_image(&rest, &image);) {
            g_assert_true(image.entry.data >= data && image.entry.data + image.entry.size <= data + size);
            check_payload(&image);
            check_slice(fatbin, image.target);
        }
        g_assert_cmpuint(rest.size, ==, 0);
    }
    return 0;
}
