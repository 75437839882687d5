/* The load rules, against what an H100 did and what NVIDIA documents; and the look-ups in the facts. */
#include <string.h>

#include "cuda/dialect.h"
#include "cuda/facts.h"
#include "cuda/load.h"

static Target named(const char *name)
{
    Target target;
    g_assert_true(target_parse(name, &target));
    return target;
}

static void check_h100_row(char **field)
{
    g_autoptr(ArchList) list = arch_list_parse(field[1], "nvcc", NULL);
    Target target = target_set_at(list->targets, 0);
    Load load = load_predict(target, load_cuda_number(field[0]), 90, facts_cuda_of_driver(580));
    static const char *const results[] = {
        [LOAD_CUBIN] = "cudaSuccess",
        [LOAD_JIT] = "cudaSuccess",
        [LOAD_NO_IMAGE] = "cudaErrorNoKernelImageForDevice",
        [LOAD_PTX_TOO_NEW] = "cudaErrorUnsupportedPtxVersion",
        [LOAD_DRIVER_TOO_OLD] = "cudaErrorInsufficientDriver",
    };
    g_assert_cmpstr(results[load], ==, field[2]);
    if (strcmp(field[3], "-") != 0) {
        g_assert_cmpint(load, ==, target.ptx ? LOAD_JIT : LOAD_CUBIN);
        g_assert_cmpint(target.arch * 10, ==, g_ascii_strtoll(field[3], NULL, 10));
    }
}

static void test_h100(void)
{
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents("tests/cases/h100-loads.tsv", &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), >=, 27);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", -1);
        check_h100_row(fields);
    }
}

static void test_rules(void)
{
    static const struct {
        const char *target;
        int toolkit, gpu, driver;
        Load load;
    } rows[] = {
        {"sm_80", 0, 89, 0, LOAD_CUBIN},
        {"sm_86", 0, 80, 0, LOAD_NO_IMAGE},
        {"sm_100", 0, 120, 0, LOAD_NO_IMAGE},
        {"sm_86", 0, 87, 0, LOAD_NO_IMAGE},
        {"sm_87", 0, 89, 0, LOAD_NO_IMAGE},
        {"sm_87", 0, 87, 0, LOAD_CUBIN},
        {"compute_80", 0, 87, 0, LOAD_JIT},
        {"sm_80", 13010, 87, 0, LOAD_NO_IMAGE},
        {"sm_80", 13020, 87, 13000, LOAD_NO_IMAGE},
        {"sm_80", 13020, 87, 13020, LOAD_CUBIN},
        {"sm_86", 13020, 88, 0, LOAD_NO_IMAGE},
        {"sm_88", 0, 89, 0, LOAD_NO_IMAGE},
        {"sm_101a", 0, 110, 0, LOAD_CUBIN},
        {"sm_100", 0, 110, 0, LOAD_NO_IMAGE},
        {"sm_107f", 0, 103, 0, LOAD_NO_IMAGE},
        {"compute_107", 13050, 107, 13040, LOAD_PTX_TOO_NEW},
        {"compute_90a", 0, 100, 0, LOAD_NO_IMAGE},
        {"sm_100a", 0, 103, 0, LOAD_NO_IMAGE},
        {"sm_100f", 0, 107, 0, LOAD_CUBIN},
        {"sm_100f", 0, 101, 0, LOAD_NO_IMAGE},
        {"sm_103f", 0, 100, 0, LOAD_NO_IMAGE},
        {"compute_100f", 0, 103, 0, LOAD_JIT},
        {"compute_100f", 0, 110, 0, LOAD_NO_IMAGE},
        {"sm_120f", 0, 121, 0, LOAD_CUBIN},
        {"sm_130", 0, 131, 0, LOAD_CUBIN},
        {"sm_130f", 0, 139, 0, LOAD_CUBIN},
        {"sm_130f", 0, 140, 0, LOAD_NO_IMAGE},
        {"sm_120f", 0, 125, 0, LOAD_CUBIN},
        {"sm_80", 13020, 87, 0, LOAD_CUBIN},
        {"sm_110", 0, 101, 0, LOAD_CUBIN},
        {"sm_80", 13000, 80, 13000, LOAD_CUBIN},
        {"compute_80", 14000, 80, 14000, LOAD_JIT},
        {"compute_80", 13000, 80, 14000, LOAD_JIT},
        {"sm_80", 12090, 80, 12000, LOAD_CUBIN},
        {"sm_80", 13000, 80, 12090, LOAD_DRIVER_TOO_OLD},
        {"compute_80", 12040, 80, 12020, LOAD_PTX_TOO_NEW},
        {"compute_80", 12060, 80, 12050, LOAD_JIT}, /* both write ISA 8.5 */
        {"compute_80", 14010, 80, 14000, LOAD_PTX_TOO_NEW},
        {"compute_80", 14000, 80, 0, LOAD_JIT},
    };
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_test_message("%s on %d", rows[i].target, rows[i].gpu);
        g_assert_cmpint(load_predict(named(rows[i].target), rows[i].toolkit, rows[i].gpu, rows[i].driver), ==,
                        rows[i].load);
    }
}

static void test_choice(void)
{
    g_autoptr(ArchList) list =
        arch_list_parse("compute_70 sm_80 compute_80 sm_86 compute_89 compute_90a", NULL, NULL);
    static const struct {
        int gpu;
        const char *chosen;
    } rows[] = {{61, "host"},  {75, "compute_70"},  {80, "sm_80"},      {87, "compute_80"},
                {89, "sm_86"}, {90, "compute_90a"}, {120, "compute_89"}};
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        Target chosen;
        load_choose(list->targets, 0, rows[i].gpu, 0, &chosen);
        g_assert_cmpstr(target_name(chosen), ==, rows[i].chosen);
    }
}

static void test_closest_fit(void)
{
    static const struct {
        const char *targets, *chosen;
        int gpu, driver;
        Load load;
    } rows[] = {
        {"sm_90 sm_90a compute_90", "sm_90a", 90, 0, LOAD_CUBIN},
        {"sm_100f sm_103a", "sm_103a", 103, 0, LOAD_CUBIN},
        {"sm_101a sm_110", "sm_110", 110, 0, LOAD_CUBIN},
        {"compute_80 sm_100", "compute_80", 90, 12040, LOAD_PTX_TOO_NEW},
        {"sm_80", "host", 90, 11080, LOAD_NO_IMAGE},
    };
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(ArchList) list = arch_list_parse(rows[i].targets, NULL, NULL);
        Target chosen;
        g_assert_cmpint(load_choose(list->targets, 12090, rows[i].gpu, rows[i].driver, &chosen), ==,
                        rows[i].load);
        g_assert_cmpstr(target_name(chosen), ==, rows[i].chosen);
    }
}

static void test_uncovered(void)
{
    g_autoptr(ArchList) list = arch_list_parse("sm_80 sm_90", NULL, NULL);
    g_autoptr(TargetSet) gpus = target_set_new();
    target_set_add(gpus, named("sm_86"));
    g_assert_null(load_name_uncovered(list->targets, gpus));
    target_set_add(gpus, named("sm_75"));
    target_set_add(gpus, named("sm_130"));
    g_autofree char *names = load_name_uncovered(list->targets, gpus);
    g_assert_cmpstr(names, ==, "7.5 (T4, RTX 20, GTX 16), 13.0");
}

static void test_cuda_numbers(void)
{
    g_assert_cmpint(load_cuda_number("12.9.86"), ==, 12090);
    g_assert_cmpint(load_cuda_number("12.10"), ==, 12100);
    g_assert_cmpint(load_cuda_number("13"), ==, 13000);
    g_assert_cmpint(load_cuda_number("1000.1") + load_cuda_number("12.100") + load_cuda_number("new"), ==, 0);
}

static void test_refusals(void)
{
    static const struct {
        int cuda;
        Refusal refusal;
        const char *target, *sentence;
    } rows[] = {
        {13000, REFUSAL_DROPPED, "sm_70", "CUDA 13.0 dropped sm_70; the last toolkit that builds it is 12.9"},
        {14000, REFUSAL_DROPPED, "sm_35", "CUDA 12.0 dropped sm_35; the last toolkit that builds it is 11.8"},
        {12080, REFUSAL_TOO_NEW, "sm_100f",
         "CUDA 12.8 is too old for sm_100f; the first toolkit that builds it is 12.9"},
        {12040, REFUSAL_TOO_NEW, "sm_110",
         "CUDA 12.4 is too old for sm_110; the first toolkit that builds it is 13.0"},
        {13030, REFUSAL_TOO_NEW, "sm_107a",
         "CUDA 13.3 is too old for sm_107a; the first toolkit that builds it is 13.4"},
        {13010, REFUSAL_RENAMED, "compute_101a", "CUDA 13.0 renamed compute_101a to compute_110a"},
        {12090, REFUSAL_RENAMED, "sm_110", "CUDA 12.9 knows sm_110 as sm_101; it was renamed in 13.0"},
        {13000, REFUSAL_NO_SUCH_ARCH, "sm_85", "no known toolkit has sm_85; the nearest is sm_86"},
        {13000, REFUSAL_NO_SUCH_ARCH, "sm_80a", "no known toolkit has sm_80a; the nearest is sm_80"},
        {14000, REFUSAL_NONE, "sm_130", "CUDA 14.0 does not accept sm_130"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *sentence = NULL;
        g_assert_cmpint(facts_refusal(rows[i].cuda, named(rows[i].target), &sentence), ==, rows[i].refusal);
        g_assert_cmpstr(sentence, ==, rows[i].sentence);
    }
}

static void test_drivers(void)
{
    g_assert_cmpint(facts_cuda_of_driver(535), ==, 12020);
    g_assert_cmpint(facts_cuda_of_driver(565), ==, 12060);
    g_assert_cmpint(facts_cuda_of_driver(390), ==, 0);
    g_assert_cmpint(facts_driver_of_cuda(12040), ==, 550);
    g_assert_cmpint(facts_oldest_driver(11080), ==, 450);
    g_assert_cmpint(facts_oldest_driver(12090), ==, 525);
    g_assert_cmpint(facts_oldest_driver(13090), ==, 580);
    g_assert_cmpint(facts_oldest_driver(20000), ==, 0);
    g_assert_cmpint(facts_cuda_of_ptx_isa(85), ==, 12050);
    g_assert_cmpint(facts_cuda_of_ptx_isa(200), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/load/h100", test_h100);
    g_test_add_func("/load/rules", test_rules);
    g_test_add_func("/load/choice", test_choice);
    g_test_add_func("/load/closest-fit", test_closest_fit);
    g_test_add_func("/load/uncovered", test_uncovered);
    g_test_add_func("/load/cuda-numbers", test_cuda_numbers);
    g_test_add_func("/facts/refusals", test_refusals);
    g_test_add_func("/facts/drivers", test_drivers);
    return g_test_run();
}
