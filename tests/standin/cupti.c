/* A stand-in for CUPTI, whose records come from launcher.c. STANDIN_CUPTI is the error with which it refuses
 * a subscriber. */
#include "../../shim/timer/cupti.h"

#include <stdlib.h>
#include <string.h>

/* Real records are longer than what the timer reads of them. */
enum { RECORD_BYTES = 216, END_OF_BUFFER = 12 };

static ResourceCallback subscriber;
static BufferWanted wanted;
static BufferFilled filled;
static int enabled, tells_modules;
static uint8_t *buffer;
static size_t size, used, dropped;

int cuptiSubscribe(void **handle, ResourceCallback callback, void *data)
{
    (void)data;
    const char *error = getenv("STANDIN_CUPTI");
    if (error || subscriber)
        return error ? (int)strtol(error, NULL, 10) : ERROR_MULTIPLE_SUBSCRIBERS;
    subscriber = callback;
    *handle = &subscriber;
    return 0;
}

int cuptiUnsubscribe(void *handle)
{
    *(ResourceCallback *)handle = NULL;
    return 0;
}

int cuptiEnableCallback(uint32_t enable, void *handle, int domain, uint32_t id)
{
    tells_modules = enable && handle && domain == DOMAIN_RESOURCE && id == RESOURCE_MODULE_LOADED;
    return 0;
}

int cuptiActivityRegisterCallbacks(BufferWanted new_wanted, BufferFilled new_filled)
{
    wanted = new_wanted;
    filled = new_filled;
    return 0;
}

int cuptiActivityEnable(int kind)
{
    enabled |= kind == KIND_CONCURRENT_KERNEL;
    return 0;
}

int cuptiActivityGetNextRecord(uint8_t *records, size_t bytes, KernelRecord **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + RECORD_BYTES : records;
    *record = (KernelRecord *)next;
    return next < records + bytes ? 0 : END_OF_BUFFER;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *count)
{
    (void)context, (void)stream;
    *count = dropped;
    dropped = 0;
    return 0;
}

int cuptiActivityFlushAll(uint32_t flags)
{
    (void)flags;
    if (buffer)
        filled(NULL, 0, buffer, size, used);
    buffer = NULL;
    return 0;
}

int cuptiGetResultString(int result, const char **text)
{
    *text = result == 15 ? "CUPTI_ERROR_NOT_INITIALIZED" : "CUPTI_ERROR_UNKNOWN";
    return 0;
}

void standin_record(const KernelRecord *record)
{
    size_t most;
    if (buffer && used + RECORD_BYTES > size)
        cuptiActivityFlushAll(0);
    if (enabled && !buffer) {
        wanted(&buffer, &size, &most);
        used = 0;
    }
    dropped += !record;
    if (!buffer || !record)
        return;
    memcpy(buffer + used, record, sizeof *record);
    used += RECORD_BYTES;
}

void standin_load(const ModuleResource *module)
{
    if (tells_modules)
        subscriber(NULL, DOMAIN_RESOURCE, RESOURCE_MODULE_LOADED, &(Resource){.module = module});
}
