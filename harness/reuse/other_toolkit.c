#include "reuse/other_toolkit.h"

#include <string.h>

#include "base/files.h"
#include "reuse/mismatch.h"

/* How a toolkit's files begin, under its include or library folder. That folder may be /usr/include, and may
 * hold libraries such as cuDNN that serve several toolkits. */
static const char *const toolkit_names[] = {
    "cuda_",        "cuda.h",          "cuda/",       "crt/",        "cccl/",
    "cub/",         "thrust/",         "nv/",         "cublas",      "cufft",
    "curand",       "cusolver",        "cusparse.h",  "cusparse_",   "cufile",
    "npp",          "nvrtc",           "nvjpeg.h",    "nvJitLink",   "libcudart",
    "libcublas",    "libcufft",        "libcurand",   "libcusolver", "libcusparse.",
    "libcusparse_", "libcufile",       "libnpp",      "libnvrtc",    "libnvjpeg.",
    "libnvJitLink", "cudaProfiler.h",  "cupti",       "nvperf_",     "nv_decode.h",
    "nvFatbin.h",   "nvPTXCompiler.h", "libnvfatbin",
};

/* One of these marks a folder as a toolkit's. Projects do write their own cuda_runtime.h. */
static const char *const landmarks[] = {"crt/host_config.h", "libcudart.so"};

static gboolean is_in_any(const char *path, char **folders)
{
    for (; folders && *folders; folders++)
        if (files_is_inside(path, *folders))
            return TRUE;
    return FALSE;
}

gboolean toolchain_owns(const Toolchain *toolchain, const char *real_path)
{
    return is_in_any(real_path, toolchain->toolkit->include_dirs) ||
           is_in_any(real_path, toolchain->toolkit->library_dirs) ||
           (toolchain->cub && is_in_any(real_path, toolchain->cub->include_dirs));
}

/* A toolkit may be a forest of links, so its own landmarks are compared with links resolved. */
static gboolean is_own_landmark(const char *path, const char *name, char **folders)
{
    g_autofree char *real = files_resolve(path);
    for (; *folders; folders++) {
        g_autofree char *own = g_build_filename(*folders, name, NULL);
        g_autofree char *own_real = files_resolve(own);
        if (strcmp(real, own_real) == 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_other_toolkit(const Toolkit *toolkit, const char *folder)
{
    for (gsize i = 0; i < G_N_ELEMENTS(landmarks); i++) {
        g_autofree char *path = g_build_filename(folder, landmarks[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return !is_own_landmark(path, landmarks[i], toolkit->include_dirs) &&
                   !is_own_landmark(path, landmarks[i], toolkit->library_dirs);
    }
    return FALSE;
}

OtherToolkit other_toolkit_find(const Toolchain *toolchain, const GPtrArray *sources, const char *real_path)
{
    if (toolchain_owns(toolchain, real_path))
        return (OtherToolkit){0};
    for (const char *slash = real_path; (slash = strchr(slash + 1, '/'));) {
        for (gsize i = 0; i < G_N_ELEMENTS(toolkit_names); i++) {
            if (!g_str_has_prefix(slash + 1, toolkit_names[i]))
                continue;
            g_autofree char *folder = g_strndup(real_path, (gsize)(slash - real_path));
            if (!is_other_toolkit(toolchain->toolkit, folder))
                continue;
            return mismatch_describe(toolchain, sources, real_path, folder);
        }
    }
    return (OtherToolkit){0};
}

char *other_toolkit_line(OtherToolkit other)
{
    return other.found ? g_strconcat("archproof: error: ", other.found, "\n", NULL) : NULL;
}

char *other_toolkit_blame(const Toolchain *toolchain, const GPtrArray *sources, const char *real_path)
{
    return other_toolkit_line(other_toolkit_find(toolchain, sources, real_path));
}
