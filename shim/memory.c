/* Counts a process's device memory against the other GPU's. */
#include <inttypes.h>
#include <sys/param.h>

#include "shim.h"

#define PITCH_STEP 512
#define NO_DEVICE (-1)

/* An allocation, or a mapping of one. It is kept, and used again when the driver gives out its address again.
 */
typedef struct Block {
    atomic_int holders; /* its handle and its mappings; 0 once it is freed */
    uint64_t size;
    int device;
    void *_Atomic context; /* that it ends with, or NULL */
    struct Block *mapped;  /* of a mapping */
    struct Block *next;
} Block;

static Table addresses, handles, mappings, pools;
static Block *_Atomic blocks;
static _Atomic uint64_t used[DEVICES_LIMIT];

static const void *key_of(uint64_t number)
{
    return (const void *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

static int current_device(void)
{
    int device = 0;
    if (settings.product.memory)
        real.cuCtxGetDevice(&device);
    return device;
}

static bool is_counted(int device)
{
    return settings.product.memory && device >= 0 && device < DEVICES_LIMIT;
}

static int device_at(CuLocation place)
{
    return place.type == LOCATION_DEVICE ? place.id : NO_DEVICE;
}

static Block *block_add(Table *table, uint64_t key)
{
    Block *block = table_find(table, key_of(key));
    if (!block) {
        block = shim_keep(sizeof *block);
        for (block->next = blocks; !atomic_compare_exchange_weak(&blocks, &block->next, block);)
            ;
        table_set(table, key_of(key), block);
    }
    return block;
}

/* Comes before the driver's call, after which another thread may be given the same address. */
static void block_drop(Block *block)
{
    for (int holders = block ? block->holders : 0; holders > 0;) {
        if (!atomic_compare_exchange_weak(&block->holders, &holders, holders - 1))
            continue;
        if (holders == 1 && !block->mapped)
            used[block->device] -= block->size;
        return;
    }
}

typedef struct {
    Table *table;
    int device;
    uint64_t size;
    bool ends_with_context;
    bool counted; /* set by `reserve` */
} Request;

/* NVIDIA's libraries are told the truth, so they take their share and are never refused. */
static CuResult reserve(Request *request, const void *caller)
{
    if (!is_counted(request->device))
        return CU_SUCCESS;
    uint64_t limit = settings.product.memory, size = MIN(request->size, UINT64_MAX >> 8);
    uint64_t before = atomic_fetch_add(&used[request->device], size);
    request->size = size;
    request->counted = before + size <= limit || !caller_is_deceived(caller);
    if (request->counted)
        return CU_SUCCESS;
    used[request->device] -= size;
    trace_note(NOTE(TRACE_OVER_LIMIT, .result = CU_OUT_OF_MEMORY),
               "it asks for %" PRIu64 " MiB of memory with %" PRIu64 " in use, and the limit is %" PRIu64,
               howmany(size, 1 << 20), before >> 20, limit >> 20);
    return CU_OUT_OF_MEMORY;
}

static CuResult allocated(const Request *request, const uint64_t *key, CuResult result)
{
    if (!request->counted)
        return result;
    if (result) {
        if (atomic_fetch_sub(&used[request->device], request->size) <= settings.product.memory &&
            result == CU_OUT_OF_MEMORY)
            trace_note(NOTE(TRACE_INCOMPLETE, .result = result),
                       "it asks for more memory than the real GPU has free");
        return result;
    }
    void *context = NULL;
    if (request->ends_with_context)
        real.cuCtxGetCurrent(&context);
    /* A graph frees its allocations itself, and then their addresses come again. */
    Block *block = block_add(request->table, *key);
    if (atomic_exchange(&block->holders, 0))
        used[block->device] -= block->size;
    block->size = request->size;
    block->device = request->device;
    block->context = context;
    block->holders = 1;
    return result;
}

/* A request for more than the whole GPU would fail on an idle one too. */
static CuResult note_denial(CuResult result, uint64_t size)
{
    size_t available, total = SIZE_MAX;
    if (result == CU_OUT_OF_MEMORY && (real.cuMemGetInfo_v2(&available, &total) || size <= total))
        trace_note(NOTE(TRACE_DENIED), NULL);
    return result;
}

#define ALLOCATE(key, call, ...)                                                                             \
    Request request = {__VA_ARGS__};                                                                         \
    return reserve(&request, CALLER) ?: allocated(&request, key, note_denial(call, request.size))

CuResult cuMemAlloc_v2(uint64_t *address, size_t size)
{
    ALLOCATE(address, real.cuMemAlloc_v2(address, size), .table = &addresses, .device = current_device(),
             .size = size, .ends_with_context = true);
}

CuResult cuMemAllocPitch_v2(uint64_t *address, size_t *pitch, size_t width, size_t height, unsigned element)
{
    ALLOCATE(address, real.cuMemAllocPitch_v2(address, pitch, width, height, element), .table = &addresses,
             .device = current_device(), .size = roundup(width, PITCH_STEP) * height,
             .ends_with_context = true);
}

CuResult cuMemPoolCreate(void **pool, const CuMemoryKind *kind)
{
    CuResult result = real.cuMemPoolCreate(pool, kind);
    if (!result && settings.product.memory) {
        int *device = shim_keep(sizeof *device);
        *device = kind->type == MEMORY_PINNED ? device_at(kind->place) : NO_DEVICE;
        table_set(&pools, *pool, device);
    }
    return result;
}

static int device_of_pool(void *pool)
{
    const int *device = table_find(&pools, pool);
    return device ? *device : current_device();
}

/* These count from the call on, and not from the stream's turn. What a pool keeps in reserve is free. */
#define POOLED(suffix)                                                                                       \
    CuResult cuMemAllocAsync##suffix(uint64_t *address, size_t size, void *stream)                           \
    {                                                                                                        \
        ALLOCATE(address, real.cuMemAllocAsync##suffix(address, size, stream), .table = &addresses,          \
                 .device = current_device(), .size = size);                                                  \
    }                                                                                                        \
    CuResult cuMemAllocFromPoolAsync##suffix(uint64_t *address, size_t size, void *pool, void *stream)       \
    {                                                                                                        \
        ALLOCATE(address, real.cuMemAllocFromPoolAsync##suffix(address, size, pool, stream),                 \
                 .table = &addresses, .device = device_of_pool(pool), .size = size);                         \
    }                                                                                                        \
    CuResult cuMemFreeAsync##suffix(uint64_t address, void *stream)                                          \
    {                                                                                                        \
        block_drop(table_find(&addresses, key_of(address)));                                                 \
        return real.cuMemFreeAsync##suffix(address, stream);                                                 \
    }
POOLED()
POOLED(_ptsz)

CuResult cuMemFree_v2(uint64_t address)
{
    block_drop(table_find(&addresses, key_of(address)));
    return real.cuMemFree_v2(address);
}

CuResult cuMemCreate(uint64_t *handle, size_t size, const CuMemoryKind *kind, unsigned long long flags)
{
    ALLOCATE(handle, real.cuMemCreate(handle, size, kind, flags), .table = &handles,
             .device = kind ? device_at(kind->place) : NO_DEVICE, .size = size);
}

static Block *hold(uint64_t handle)
{
    Block *block = table_find(&handles, key_of(handle));
    if (!block || !block->holders)
        return NULL;
    block->holders++;
    return block;
}

CuResult cuMemRetainAllocationHandle(uint64_t *handle, void *address)
{
    CuResult result = real.cuMemRetainAllocationHandle(handle, address);
    if (!result)
        hold(*handle);
    return result;
}

CuResult cuMemRelease(uint64_t handle)
{
    block_drop(table_find(&handles, key_of(handle)));
    return real.cuMemRelease(handle);
}

CuResult cuMemMap(CU_RANGE, size_t offset, uint64_t handle, unsigned long long flags)
{
    static Block uncounted;
    CuResult result = real.cuMemMap(address, size, offset, handle, flags);
    if (!result && settings.product.memory) {
        Block *mapping = block_add(&mappings, address);
        mapping->size = size;
        mapping->mapped = hold(handle) ?: &uncounted;
        mapping->holders = 1;
    }
    return result;
}

/* The range may hold several mappings. */
CuResult cuMemUnmap(CU_RANGE)
{
    Block *mapping;
    for (uint64_t at = address;
         at - address < size && (mapping = table_find(&mappings, key_of(at))) && mapping->holders;
         at += mapping->size) {
        block_drop(mapping);
        block_drop(mapping->mapped);
    }
    return real.cuMemUnmap(address, size);
}

void memory_end_context(const void *context)
{
    for (Block *block = blocks; block && context; block = block->next)
        if (block->context == context)
            block_drop(block);
}

uint64_t archproof_memory_used(void)
{
    int device = current_device();
    return is_counted(device) ? used[device] : 0;
}

CuResult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    CuResult result = real.cuMemGetInfo_v2(available, total);
    uint64_t limit = settings.product.memory;
    if (!limit && origin_of(file_at(CALLER)) != ORIGIN_LIBRARY)
        trace_note(NOTE(TRACE_SAW_FREE_MEMORY), NULL);
    if (result || !limit || !caller_is_deceived(CALLER))
        return result;
    uint64_t taken = archproof_memory_used();
    if (available)
        *available = limit - MIN(taken, limit);
    if (total)
        *total = limit;
    return result;
}
