/* Slices and ELF files, on the fuzzer's seeds. The shared object has sm_90a and compute_90a in `.nv_fatbin`,
 * and sm_100f, compute_100f and LTO IR in `__nv_relfatbin`. */
#include "inspect/slice.h"

#include "base/error.h"
#include "base/files.h"
#include "inspect/elf.h"

static char *seed(const char *name)
{
    g_autofree char *path = g_strconcat("tests/fuzz/seeds/binary/", name, NULL);
    return files_resource(path);
}

static Target target_of(const char *name)
{
    Target target;
    g_assert_true(target_parse(name, &target));
    return target;
}

static void assert_images(const char *path, const char *section, const char *wanted)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GArray) sections = elf_sections(span_of_file(file), section);
    g_autoptr(GArray) fatbins = fatbin_list(g_array_index(sections, Span, 0), NULL);
    g_assert_cmpuint(fatbins->len, ==, 1);
    g_autoptr(GString) names = g_string_new(NULL);
    Image image;
    for (Span rest = g_array_index(fatbins, Fatbin, 0).entries; fatbin_next_image(&rest, &image);) {
        g_autoptr(GBytes) unpacked = image_unpack(&image);
        g_assert_true(unpacked || image.kind == IMAGE_LTO);
        g_string_append_printf(names, "%s ", image.kind == IMAGE_LTO ? "lto" : target_name(image.target));
    }
    g_assert_cmpstr(g_strchomp(names->str), ==, wanted);
}

static void test_slices(void)
{
    g_autofree char *binary = seed("shared.bin"), *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *slice = g_build_filename(folder, "slice", NULL);
    g_assert_cmpint(slice_write(binary, target_of("sm_100f"), slice, NULL), ==, 1);
    assert_images(slice, FATBIN_RELOCATABLE_SECTION, "sm_100f");
    assert_images(slice, FATBIN_SECTION, "sm_90a compute_90a");
    g_assert_true(g_file_test(slice, G_FILE_TEST_IS_EXECUTABLE));

    g_assert_cmpint(slice_write(binary, target_of("compute_90a"), slice, NULL), ==, 1);
    assert_images(slice, FATBIN_SECTION, "compute_90a");
    /* The plain forms are other targets, and LTO IR is no PTX. */
    for (const char *const *name = (const char *[]){"sm_90", "sm_100", "compute_80", NULL}; *name; name++)
        g_assert_cmpint(slice_write(binary, target_of(*name), slice, NULL), ==, 0);

    g_autoptr(GError) error = NULL;
    files_remove(folder);
    g_assert_cmpint(slice_write(binary, target_of("sm_90a"), slice, &error), ==, -1);
    g_assert_error(error, ARCHPROOF_ERROR, STATUS_ENVIRONMENT);
}

static void test_fatbins(void)
{
    g_autofree char *binary = seed("shared.bin");
    g_autoptr(GPtrArray) slices = slice_fatbins(binary, FATBIN_SECTION, target_of("sm_90a"), NULL);
    g_assert_cmpuint(slices->len, ==, 1);
    g_autoptr(GArray) fatbins = fatbin_list(span_of_bytes(slices->pdata[0]), NULL);
    g_assert_true(fatbin_holds(&g_array_index(fatbins, Fatbin, 0), target_of("sm_90a")));
    g_assert_false(fatbin_holds(&g_array_index(fatbins, Fatbin, 0), target_of("compute_90a")));
    g_autoptr(GPtrArray) none = slice_fatbins(binary, FATBIN_SECTION, target_of("sm_100f"), NULL);
    g_assert_cmpuint(none->len, ==, 0);
}

static void test_every_cut(gconstpointer name)
{
    g_autofree char *path = seed(name);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    Span bytes = span_of_file(file);
    for (gsize size = 0; size <= bytes.size; size++)
        g_assert_cmpint(elf_is_whole(bytes.data, size), ==, size == bytes.size);
}

static void test_symbols(void)
{
    g_assert_true(elf_defines(files_program(), "main"));
    g_assert_false(elf_defines(files_program(), "test_symbols")); /* local */
    g_assert_false(elf_defines(files_program(), "g_test_run"));   /* undefined */
    g_assert_false(elf_defines("/absent", "main"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slice/write", test_slices);
    g_test_add_func("/slice/fatbins", test_fatbins);
    g_test_add_data_func("/elf/every-cut/cubin", "cubin.bin", test_every_cut);
    g_test_add_data_func("/elf/every-cut/object", "object.bin", test_every_cut);
    g_test_add_func("/elf/symbols", test_symbols);
    return g_test_run();
}
