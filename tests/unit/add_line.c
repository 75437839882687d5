/* Which `add` line a missing file gets, by the toolkit's version, its source and what it has. */
#include "base/files.h"
#include "host/host.h"
#include "host/store.h"

#define NO_HEADER(name) "a.cu:1:10: fatal error: " name ": No such file or directory"
#define NO_LIBRARY(name) "/usr/bin/ld: cannot find -l" name ": No such file or directory"
#define CONDA "cuda-12.4", "12.4.131"
#define WHEELS "cuda-13.5", "13.5.37"

static const char *const store[][2] = {
    {"cuda-12.0/.archproof-ready", "cuda-nvml-dev\ncuda-nvtx-dev"},
    {"cuda-12.4/.archproof-ready", ""},
    {"cuda-12.4/conda-meta/libnpp-dev-12.2-0.json", ""},
    {"cuda-12.4/include/curand.h", ""},
    {"cuda-12.9/.archproof-ready", ""},
    {"cuda-12.9/lib/stubs/libcuda.so", ""},
    {"cuda-13.5/.archproof-ready", ""},
    {"cuda-13.5/wheels/nvidia_cuda_nvcc-13.5.37.dist-info", ""},
    {"system/extras/CUPTI/include/cupti.h", ""},
};

static const struct {
    const char *root, *version, *diagnostic, *words;
} cases[] = {
    {CONDA, NO_HEADER("nvml.h"), "cuda=12.4 nvml"},
    {CONDA, "a.cpp:1:10: fatal error: 'nvtx3/nvToolsExt.h' file not found", "cuda=12.4 nvtx"},
    {CONDA, NO_LIBRARY("cuda") "\n" NO_LIBRARY("z") "\n" NO_LIBRARY("cublasLt_static"),
     "cuda=12.4 driver-stub cublas_static"},
    {CONDA, "  Target \"p\" links to:\n\n    CUDA::cuda_driver\n\n  but the target was not found.",
     "cuda=12.4 driver-stub"},
    {CONDA, "Target \"p\" links to target \"CUDA::cufft\" but the target was\n  not found.",
     "cuda=12.4 cufft"},
    {CONDA, "CUDA_cusparse_LIBRARY (ADVANCED)\n    linked by target", "cuda=12.4 cusparse"},
    {CONDA, "  Could NOT find CUDNN (missing: CUDNN_LIBRARY)", "cuda=12.4 cudnn"},
    {CONDA, "meson.build:3:0: ERROR: C++ shared or static library 'nccl' not found", "cuda=12.4 nccl"},
    /* Other products' files, and files that -I or -L would find. */
    {CONDA, NO_HEADER("cusparseLt.h") "\n" NO_HEADER("cudnn_frontend.h") "\n" NO_HEADER("my/nvml.h"), NULL},
    {CONDA, NO_HEADER("curand.h"), NULL},
    {"cuda-12.9", "12.9.86", NO_LIBRARY("cuda"), NULL},
    {"system", "12.8.93", NO_HEADER("cupti.h"), NULL},
    /* Its package is there, and did not bring it. */
    {CONDA, NO_HEADER("npp.h"), NULL},
    /* Not in that release. */
    {CONDA, NO_LIBRARY("nvToolsExt"), "cuda=12.4 nvtx"},
    {"cuda-12.9", "12.9.86", NO_LIBRARY("nvToolsExt"), NULL},
    {CONDA, NO_HEADER("nvFatbin.h"), "cuda=12.4 nvfatbin"},
    {"cuda-12.0", "12.0.76", NO_HEADER("nvFatbin.h"), NULL},
    /* Not from that source. */
    {"cuda-12.0", "12.0.76", NO_HEADER("nvml.h"), NULL},
    {WHEELS, NO_HEADER("nvml.h"), "cuda=13.5 nvml"},
    {WHEELS, NO_LIBRARY("nvidia-ml") "\n" NO_LIBRARY("cuda") "\n" NO_LIBRARY("cufft_static"), NULL},
    /* Not a toolkit of `add`. */
    {"system", "12.8.93", NO_LIBRARY("cuda"), "cuda=12.8 driver-stub, then use --toolkit 12.8"},
    {"system", "12.0.140", NO_HEADER("nvml.h"), NULL},
    {"system", "11.8.89", NO_HEADER("nvml.h"), NULL},
    {"system", "13.4.59", NO_LIBRARY("cuda"), NULL},
};

static void test_lines(void)
{
    g_autofree char *folder = store_folder();
    for (gsize i = 0; i < G_N_ELEMENTS(store); i++) {
        g_autofree char *path = g_build_filename(folder, store[i][0], NULL),
                        *parent = g_path_get_dirname(path);
        g_assert_true(files_make_folder(parent, NULL) && g_file_set_contents(path, store[i][1], -1, NULL));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *root = g_build_filename(folder, cases[i].root, NULL),
                        *lib = g_build_filename(root, "lib", NULL),
                        *wanted = cases[i].words ? g_strconcat("archproof add ", cases[i].words, NULL) : NULL;
        Toolkit toolkit = {
            .version = (char *)cases[i].version, .root = root, .library_dirs = (char *[]){lib, NULL}};
        g_test_message("%s: %s", cases[i].version, cases[i].diagnostic);
        g_assert_cmpstr(toolkit_add_line_for(&toolkit, cases[i].diagnostic), ==, wanted);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/add-line/lines", test_lines);
    return g_test_run();
}
