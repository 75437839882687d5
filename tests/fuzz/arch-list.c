/* Arch lists: every dialect reads the input, and what it writes of the result reads back the same. */
#include "cuda/dialect.h"
#include "fuzz.h"

static const char *const dialects[] = {NULL, "targets", "nvcc", "cmake", "torch", "list", "jax"};

static void check_round_trip(const TargetSet *targets, const char *dialect)
{
    g_autofree char *text = arch_list_format(targets, dialect, NULL);
    if (!text)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(ArchList) again = arch_list_parse(text, dialect, &error);
    g_assert_no_error(error);
    g_autofree char *before = arch_list_names(targets), *after = arch_list_names(again->targets);
    g_assert_cmpstr(before, ==, after);
}

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    for (gsize i = 0; i < G_N_ELEMENTS(dialects); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(ArchList) list = arch_list_parse(text, dialects[i], &error);
        fuzz_check_result(list, error);
        for (gsize j = 1; list && list->targets->len > 0 && j < G_N_ELEMENTS(dialects); j++)
            check_round_trip(list->targets, dialects[j]);
    }
    return 0;
}
