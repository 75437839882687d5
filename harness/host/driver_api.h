/* The part of the CUDA driver API that archproof calls, found with dlopen. For children only. */
#pragma once

#include <glib.h>

#define DRIVER_LIBRARY "libcuda.so.1"

/* The driver and the runtime give the same number to the same fault. */
typedef enum {
    CU_SUCCESS = 0,
    CU_OUT_OF_MEMORY = 2,
    CU_STUB_LIBRARY = 34,
    CU_NO_DEVICE = 100,
} CuResult;

typedef enum {
    CU_CLOCK_KHZ = 13,
    CU_L2_BYTES = 38,
    CU_MAJOR = 75,
    CU_MINOR = 76,
} CuAttribute;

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
    X(device_uuid, "cuDeviceGetUuid", CuUuid *uuid, int device)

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
