/* The little of CUPTI that the timer uses. tests/cli/bench.t holds it against the real headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    KIND_CONCURRENT_KERNEL = 10,
    DOMAIN_RESOURCE = 3,
    RESOURCE_MODULE_LOADED = 6,
    FLUSH_FORCED = 1,
    ERROR_MULTIPLE_SUBSCRIBERS = 39,
};

/* How every version of a kernel's record since CUDA 9 starts. */
typedef struct {
    uint32_t kind;
    uint8_t cache_config, shared_config;
    uint16_t registers;
    uint32_t cache_requested, cache_executed;
    uint64_t start, end, completed;
    uint32_t device, context, stream;
    int32_t grid[3], block[3];
    int32_t static_shared, dynamic_shared;
    uint32_t local_per_thread, local_total, correlation;
    int64_t grid_id;
    const char *name;
} KernelRecord;

typedef struct {
    uint32_t id;
    size_t size;
    const char *cubin;
} ModuleResource;

typedef struct {
    void *context, *stream;
    const ModuleResource *module;
} Resource;

typedef void (*ResourceCallback)(void *data, int domain, uint32_t id, const Resource *resource);
typedef void (*BufferWanted)(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void (*BufferFilled)(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);

/* Each returns a CUptiResult. */
#define CUPTI_CALLS(X)                                                                                       \
    X(Subscribe, void **subscriber, ResourceCallback callback, void *data)                                   \
    X(Unsubscribe, void *subscriber)                                                                         \
    X(EnableCallback, uint32_t enable, void *subscriber, int domain, uint32_t id)                            \
    X(ActivityRegisterCallbacks, BufferWanted wanted, BufferFilled filled)                                   \
    X(ActivityEnable, int kind)                                                                              \
    X(ActivityGetNextRecord, uint8_t *buffer, size_t used, KernelRecord **record)                            \
    X(ActivityGetNumDroppedRecords, void *context, uint32_t stream, size_t *dropped)                         \
    X(ActivityFlushAll, uint32_t flags)                                                                      \
    X(GetResultString, int result, const char **text)
