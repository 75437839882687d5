#include "host/component.h"

#include <string.h>

#include "base/text.h"

#ifdef __aarch64__
#define STUB_PACKAGE "cuda-driver-dev_linux-aarch64"
#else
#define STUB_PACKAGE "cuda-driver-dev_linux-64"
#endif

const Component components[] = {
    {"driver-stub", "stubs?|cuda_driver", STUB_PACKAGE, NULL, NULL, "", "12", COMPONENT_USUAL},
    {"nvml", "nvidia-ml", "cuda-nvml-dev", NULL, "nvidia_nvml_dev", "", "12", COMPONENT_USUAL},
    {"profiler", "profiler[-_]api", "cuda-profiler-api", NULL, "nvidia_cuda_profiler_api", "", "12",
     COMPONENT_USUAL},
    {"nvtx", "nvtx3|nvtoolsext", "cuda-nvtx-dev", NULL, "nvidia_nvtx", "", "12", COMPONENT_USUAL},
    {"cublas", "cublaslt", "libcublas-dev", "libcublas-static", "nvidia_cublas", "", "12", 0},
    {"cudnn", NULL, "cudnn", NULL, "nvidia_cudnn_cu", "cublas", "12", 0},
    {"cufft", "cufftw", "libcufft-dev", "libcufft-static", "nvidia_cufft", "", "12", 0},
    {"cupti", NULL, "cuda-cupti-dev", "cuda-cupti-static", "nvidia_cuda_cupti", "", "12", 0},
    {"curand", NULL, "libcurand-dev", "libcurand-static", "nvidia_curand", "", "12", 0},
    {"cusolver", "cusolver(mg|_lapack|_metis)", "libcusolver-dev", "libcusolver-static", "nvidia_cusolver",
     "cublas cusparse", "12", 0},
    {"cusparse", NULL, "libcusparse-dev", "libcusparse-static", "nvidia_cusparse", "", "12", 0},
    {"cuxxfilt", "cufilt", "cuda-cuxxfilt", NULL, "nvidia_cuda_cuxxfilt", "", "12", 0},
    {"nccl", NULL, "nccl", NULL, "nvidia_nccl_cu", "", "12", COMPONENT_WHEEL_ONLY},
    {"npp", "npp[a-z]+", "libnpp-dev", "libnpp-static", "nvidia_npp", "", "12", 0},
    {"nvfatbin", NULL, "libnvfatbin-dev", "libnvfatbin-static", "nvidia_nvfatbin", "", "12.4", 0},
    {"nvjitlink", NULL, "libnvjitlink-dev", "libnvjitlink-static", "nvidia_nvjitlink", "", "12", 0},
    {"nvjpeg", NULL, "libnvjpeg-dev", "libnvjpeg-static", "nvidia_nvjpeg", "", "12", 0},
    {"nvptxcompiler", NULL, "libnvptxcompiler-dev", NULL, "nvidia_nvptxcompiler", "", "13", 0},
    {"nvrtc", "nvrtc-builtins", "cuda-nvrtc-dev", "cuda-nvrtc-static", "nvidia_cuda_nvrtc", "", "12", 0},
    {0},
};

#define SHARED_OR_STATIC "(\\.so|_static\\.a)"

/* Names are spelled out, since other products have ones like them: cublasMp.h, cusparseLt.h,
 * cudnn_frontend.h. */
static const struct {
    const char *component, *pattern;
    const char *first, *end; /* the first toolkit with these files, and the first without; or NULL */
    gboolean conda_only;     /* as all static libraries are */
} files[] = {
    {"driver-stub", "libcuda\\.so", NULL, NULL, TRUE},
    {"nvml", "nvml\\.h", NULL, NULL, FALSE},
    {"nvml", "libnvidia-ml\\.so", NULL, NULL, TRUE},
    {"profiler", "(cuda_profiler_api|cudaProfiler)\\.h", NULL, NULL, FALSE},
    {"nvtx", "nvtx3/nvToolsExt(Cuda|CudaRt|OpenCL|Sync)?\\.h", NULL, NULL, FALSE},
    {"nvtx", "nvtx3/nvtx3\\.hpp", "12.9", NULL, FALSE},
    {"nvtx", "nvToolsExt(Cuda|CudaRt|OpenCL|Sync)?\\.h|libnvToolsExt\\.so", NULL, "12.9", FALSE},
    {"cublas", "(cublas(Lt|Xt|_api|_v2)?|nvblas)\\.h|libnvblas\\.so|libcublas(Lt)?" SHARED_OR_STATIC, NULL,
     NULL, FALSE},
    {"cudnn", "cudnn(_version|_backend)?\\.h|libcudnn\\.so", NULL, NULL, FALSE},
    {"cufft", "(cufft(Xt|w)?|cudalibxt)\\.h|libcufftw?" SHARED_OR_STATIC, NULL, NULL, FALSE},
    {"cufft", "libcufft_static_nocallback\\.a", NULL, "13", FALSE},
    {"cupti",
     "cupti(_(activity|callbacks|checkpoint|events|metrics|pcsampling(_util)?|(profiler_)?target|result|"
     "version))?"
     "\\.h|cupti_(driver|nvtx|runtime)_cbid\\.h|cuda_stdint\\.h|"
     "nvperf_(cuda_host|host|target)\\.h|libnvperf_(host|target)\\.so|libcupti" SHARED_OR_STATIC,
     NULL, NULL, FALSE},
    {"cupti", "cupti_(pmsampling|profiler_host|range_profiler)\\.h", "12.6", NULL, FALSE},
    {"curand",
     "curand(_kernel|_normal|_uniform|_philox4x32_x|_mtgp32(_host|_kernel|dc_p_11213)?)?\\.h|"
     "libcurand" SHARED_OR_STATIC,
     NULL, NULL, FALSE},
    {"cusolver",
     "cusolver(Dn|Mg|Rf|Sp|Sp_LOWLEVEL_PREVIEW|_common)\\.h|libcusolverMg\\.so|libcusolver_lapack_static\\.a|"
     "libcusolver" SHARED_OR_STATIC,
     NULL, NULL, FALSE},
    {"cusparse", "cusparse(_v2)?\\.h|libcusparse" SHARED_OR_STATIC, NULL, NULL, FALSE},
    {"cuxxfilt", "nv_decode\\.h", NULL, NULL, FALSE},
    {"nccl", "nccl\\.h|libnccl\\.so", NULL, NULL, FALSE},
    {"npp",
     "npp(core|defs|[is](_\\w+_(functions|operations|transforms))?)?\\.h|"
     "libnpp(c|s|i(al|cc|dei|f|g|m|st|su|tc))" SHARED_OR_STATIC,
     NULL, NULL, FALSE},
    {"nvfatbin", "nvFatbin\\.h|libnvfatbin" SHARED_OR_STATIC, NULL, NULL, FALSE},
    {"nvjitlink", "nvJitLink\\.h|libnvJitLink" SHARED_OR_STATIC, NULL, NULL, FALSE},
    {"nvjpeg", "nvjpeg\\.h|libnvjpeg" SHARED_OR_STATIC, NULL, NULL, FALSE},
    {"nvptxcompiler", "nvPTXCompiler\\.h", NULL, NULL, FALSE},
    {"nvrtc", "nvrtc\\.h|libnvrtc(-builtins)?" SHARED_OR_STATIC, NULL, NULL, FALSE},
};

static gboolean matches(const char *pattern, const char *text)
{
    g_autofree char *whole = g_strdup_printf("^(%s)\\z", pattern);
    return g_regex_match_simple(whole, text, G_REGEX_RAW, 0);
}

const Component *component_named(const char *name)
{
    for (const Component *each = components; each->name; each++)
        if (strcmp(each->name, name) == 0 || (each->aliases && matches(each->aliases, name)))
            return each;
    return NULL;
}

const Component *component_of_package(const char *package)
{
    for (const Component *each = components; each->name; each++)
        if (strcmp(each->package, package) == 0 || g_strcmp0(each->archives, package) == 0)
            return each;
    return NULL;
}

const Component *component_of_file(const char *file, const char *version, gboolean from_wheels)
{
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        if (!matches(files[i].pattern, file))
            continue;
        const Component *component = component_named(files[i].component);
        gboolean in_release = version_compare(version, files[i].first ?: component->first) >= 0 &&
                              (!files[i].end || version_compare(version, files[i].end) < 0);
        gboolean in_source = !from_wheels || !(files[i].conda_only || g_str_has_suffix(file, ".a"));
        return in_release && in_source ? component : NULL;
    }
    return NULL;
}
