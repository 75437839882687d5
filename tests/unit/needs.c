/* What a kernel declares in its first comment, and which cells meet that. */
#include "matrix/needs.h"
#include "check.h"

static const char *unmet(const char *comment, const char *target_text, const char *std, char **flags)
{
    Toolkit toolkit = {.version = "12.4.131", .cub_version = "2.3.2", .library_dirs = (char *[]){NULL}};
    Toolchain toolchain = {.toolkit = &toolkit, .std = std, .flag_words = flags};
    Target target;
    g_assert_true(target_parse(target_text, &target));
    g_autoptr(GError) error = NULL;
    g_autoptr(Needs) needs = needs_parse(comment, "k.cu", "/", &error);
    g_assert_no_error(error);
    return needs_unmet(needs, &toolchain, target);
}

static void test_conditions(void)
{
    static const struct {
        const char *need, *target;
        gboolean holds;
    } rows[] = {
        {"arch>=70", "sm_70", TRUE},
        {"arch >= 70", "compute_61", FALSE},
        {"arch>=90", "sm_100", TRUE},
        {"arch<90", "sm_90a", FALSE},
        {"arch<90", "sm_89", TRUE},
        {"arch=90a,100a", "compute_100a", TRUE},
        {"arch=90a,100a", "sm_90", FALSE},
        {"arch=100", "sm_100f", FALSE},
        {"form=a", "sm_90a", TRUE},
        {"form=a", "sm_100f", FALSE},
        {"form=a,f", "compute_100f", TRUE},
        {"form=a,f", "sm_100", FALSE},
        {"cub>=2.3.2", "sm_80", TRUE},
        {"code=ptx", "compute_80", TRUE},
        {"toolkit>=12.4.131", "sm_80", TRUE},
        {"toolkit>=12.4", "sm_80", TRUE},
        {"toolkit>=12.10", "sm_80", FALSE},
        {"toolkit<12.4", "sm_80", FALSE},
        {"cub>=2.4", "sm_80", FALSE},
        {"cub<3", "sm_80", TRUE},
        {"std>=17", "sm_80", TRUE},
        {"std>=20", "sm_80", FALSE},
        {"code=cubin", "sm_80", TRUE},
        {"code=cubin", "compute_80", FALSE},
        {"library=cublas", "sm_80", FALSE},
        {"arch>=90 or toolkit>=12.2", "sm_80", TRUE},
        {"arch>=90 or toolkit>=13", "sm_80", FALSE},
    };
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *comment = g_strdup_printf("// A kernel.\r\n//\r\n// needs: %s\r\n", rows[i].need);
        g_assert_cmpstr(unmet(comment, rows[i].target, NULL, NULL), ==, rows[i].holds ? NULL : rows[i].need);
    }
}

static void test_first_unmet_line(void)
{
    g_assert_cmpstr(unmet("// needs: arch>=60\r// needs: arch>=80\n// needs: cub>=3", "sm_70", NULL, NULL),
                    ==, "arch>=80");
}

static void test_standard(void)
{
    g_assert_nonnull(unmet("// needs: std>=17", "sm_80", "14", NULL));
    g_assert_null(unmet("// needs: std>=20", "sm_80", NULL, (char *[]){"-std", "c++20", NULL}));
}

static void test_refusals(void)
{
    static const char *const comments[] = {"// needs:",
                                           "// needs: arch>=7.0",
                                           "// needs: arch>=70 and cub<3",
                                           "// needs: code=sass",
                                           "// libraries: -lcublas",
                                           "// flags: -arch=sm_80",
                                           "// flags: -std=c++17",
                                           "// libraries: a/b"};
    for (guint i = 0; i < G_N_ELEMENTS(comments); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(needs_parse(comments[i], "k.cu", "/", &error));
        g_assert_true(g_str_has_prefix(error->message, "k.cu:1: "));
    }
}

static void test_the_comment(void)
{
    g_autoptr(Needs) needs =
        needs_parse("/* A licence.\n// libraries: no\n*/\n\n/* needs: no */\n// Note: this\n"
                    "///\tLIBRARIES :\tcublas, nvJitLink  stdc++\n  // Flags: -DA -O2\n"
                    "int x;\n// libraries: late\n",
                    "k.cu", "/", NULL);
    g_assert_cmpstr(joined(words_strv(needs->libraries)), ==, "cublas|nvJitLink|stdc++");
    g_assert_cmpstr(joined(words_strv(needs->flags)), ==, "-DA|-O2");
    g_assert_cmpuint(needs->lines->len, ==, 0);

    g_autoptr(GError) error = NULL;
    g_assert_null(needs_parse("//\r\n\n\r// needs: luck", "k.cu", "/", &error));
    assert_has(error->message, "k.cu:4: cannot read the need `luck`");
}

static void test_other_toolchains(void)
{
    g_autofree char *folder = g_path_get_dirname(scratch_write("lib/libcublas.so", ""));
    scratch_write("lib/cublas_v2.h", "");
    Toolkit toolkit = {.version = "11.8.89",
                       .library_dirs = (char *[]){folder, NULL},
                       .include_dirs = (char *[]){folder, NULL}};
    static const struct {
        const char *comment;
        gboolean other_cub, met, misses_library;
    } rows[] = {
        {"// needs: std>=14", FALSE, TRUE, FALSE},
        {"// needs: std>=17", FALSE, FALSE, FALSE},
        {"// needs: cub>=1", FALSE, FALSE, FALSE},
        {"// needs: cub>=3", TRUE, TRUE, FALSE},
        {"// needs: library=cublas", FALSE, TRUE, FALSE},
        {"// needs: library=cufft", FALSE, FALSE, TRUE},
        {"// needs: arch>=70\n// needs: arch>=90 or library=cufft", FALSE, FALSE, TRUE},
    };
    FOR_EACH_ROW (row, rows) {
        Toolchain toolchain = {.toolkit = &toolkit,
                               .cub = row->other_cub ? &(Cub){.version = "3.0.1"} : NULL};
        g_autoptr(Needs) needs = needs_parse(row->comment, "k.cu", "/", NULL);
        g_assert_cmpint(needs_unmet(needs, &toolchain, (Target){80, 0, FALSE}) == NULL, ==, row->met);
        g_assert_cmpint(needs_miss_library(needs, &toolkit), ==, row->misses_library);
    }
}

int main(int argc, char **argv)
{
    check_init(&argc, &argv);
    g_test_add_func("/needs/conditions", test_conditions);
    g_test_add_func("/needs/first-unmet-line", test_first_unmet_line);
    g_test_add_func("/needs/standard", test_standard);
    g_test_add_func("/needs/refusals", test_refusals);
    g_test_add_func("/needs/the-comment", test_the_comment);
    g_test_add_func("/needs/other-toolchains", test_other_toolchains);
    return g_test_run();
}
