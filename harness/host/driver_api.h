/* The part of the CUDA driver API that archproof calls, found with dlopen. For children only. */
#pragma once

#include <glib.h>

#define NVML_LIBRARY "libnvidia-ml.so.1"
#define DRIVER_LIBRARY "libcuda.so.1"

/* The driver and the runtime give the same number to the same fault. */
typedef enum {
    CU_SUCCESS = 0,
    CU_OUT_OF_MEMORY = 2,
    CU_STUB_LIBRARY = 34,
    CU_DRIVER_TOO_OLD = 35,
    CU_NO_DEVICE = 100,
} CuResult;

typedef enum {
    CU_CLOCK_KHZ = 13,
    CU_COMPUTE_MODE = 20,
    CU_L2_BYTES = 38,
    CU_MAJOR = 75,
    CU_MINOR = 76,
} CuAttribute;

enum { CU_HOST_MAPPED = 2, CU_LINK_FATBIN = 2 };

typedef guint64 CuPointer;

typedef struct {
    guint8 bytes[16];
} CuUuid;

/* Member, symbol and parameters. Every driver from CUDA 11.0 on has them all. */
#define DRIVER_FUNCTIONS(X)                                                                                  \
    X(init, "cuInit", unsigned flags)                                                                        \
    X(version, "cuDriverGetVersion", int *version)                                                           \
    X(error_name, "cuGetErrorName", CuResult result, const char **name)                                      \
    X(error_text, "cuGetErrorString", CuResult result, const char **text)                                    \
    X(device_count, "cuDeviceGetCount", int *count)                                                          \
    X(device_get, "cuDeviceGet", int *device, int ordinal)                                                   \
    X(device_name, "cuDeviceGetName", char *name, int size, int device)                                      \
    X(device_attribute, "cuDeviceGetAttribute", int *value, CuAttribute attribute, int device)               \
    X(device_uuid, "cuDeviceGetUuid", CuUuid *uuid, int device)                                              \
    X(context_retain, "cuDevicePrimaryCtxRetain", void **context, int device)                                \
    X(context_set, "cuCtxSetCurrent", void *context)                                                         \
    X(context_wait, "cuCtxSynchronize", void)                                                                \
    X(stream_create, "cuStreamCreate", void **stream, unsigned flags)                                        \
    X(memory_info, "cuMemGetInfo_v2", size_t *available, size_t *total)                                      \
    X(allocate, "cuMemAlloc_v2", CuPointer *pointer, size_t size)                                            \
    X(release, "cuMemFree_v2", CuPointer pointer)                                                            \
    X(host_allocate, "cuMemHostAlloc", void **pointer, size_t size, unsigned flags)                          \
    X(host_map, "cuMemHostGetDevicePointer_v2", CuPointer *pointer, void *host, unsigned flags)              \
    X(fill, "cuMemsetD8Async", CuPointer to, unsigned char byte, size_t size, void *stream)                  \
    X(copy, "cuMemcpyDtoDAsync_v2", CuPointer to, CuPointer from, size_t size, void *stream)                 \
    X(download, "cuMemcpyDtoH_v2", void *to, CuPointer from, size_t size)                                    \
    X(event_create, "cuEventCreate", void **event, unsigned flags)                                           \
    X(event_record, "cuEventRecord", void *event, void *stream)                                              \
    X(event_elapsed, "cuEventElapsedTime", float *ms, void *start, void *end)                                \
    X(module_load, "cuModuleLoadData", void **module, const void *image)                                     \
    X(module_unload, "cuModuleUnload", void *module)                                                         \
    X(module_function, "cuModuleGetFunction", void **function, void *module, const char *name)               \
    X(link_create, "cuLinkCreate_v2", unsigned count, int *options, void **values, void **link)              \
    X(link_add, "cuLinkAddData_v2", void *link, int kind, const void *data, size_t size, const char *name,   \
      unsigned count, int *options, void **values)                                                           \
    X(link_destroy, "cuLinkDestroy", void *link)                                                             \
    X(launch, "cuLaunchKernel", void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,           \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, void *stream, void **arguments, \
      void **extra)

typedef struct {
#define DRIVER_MEMBER(member, symbol, ...) CuResult (*member)(__VA_ARGS__);
    DRIVER_FUNCTIONS(DRIVER_MEMBER)
#undef DRIVER_MEMBER
    /* Differs from `device_uuid` for a MIG instance. NULL before CUDA 11.4. */
    CuResult (*instance_uuid)(CuUuid *uuid, int device);
} DriverApi;

/* Valid once `driver_api_load` has succeeded. */
extern DriverApi cu;

gboolean driver_api_load(GError **error);

/* The file that was loaded, with links resolved. The caller frees it. */
char *driver_api_path(void);

/* "CUDA_ERROR_NO_DEVICE (100): no CUDA-capable device is detected". Interned. */
const char *driver_api_describe(CuResult result);

/* Whether `result` is success. If not, `error` says that the driver failed to `action`. */
gboolean driver_api_check(CuResult result, const char *action, GError **error);
