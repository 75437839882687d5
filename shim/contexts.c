/* The starts and ends of contexts. */
#include <pthread.h>

#include "shim.h"

static struct {
    void *context;
    int users;
} primaries[DEVICES_LIMIT];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

CuResult cuDevicePrimaryCtxRetain(void **context, int device)
{
    CuResult result = real.cuDevicePrimaryCtxRetain(context, device);
    if (result == CU_OUT_OF_MEMORY)
        trace_note(NOTE(TRACE_DENIED), NULL);
    if (result || device >= DEVICES_LIMIT)
        return result;
    pthread_mutex_lock(&mutex);
    primaries[device].context = *context;
    primaries[device].users++;
    residency_start(*context, device);
    pthread_mutex_unlock(&mutex);
    return result;
}

/* Any release but the last ends nothing, and waits for nothing. */
static void give_up_primary(int device, bool resets)
{
    if (device < 0 || device >= DEVICES_LIMIT)
        return;
    pthread_mutex_lock(&mutex);
    void *context = primaries[device].context;
    primaries[device].users -= !resets && primaries[device].users;
    if (resets)
        faults_end_context(context);
    /* Ending a green context waits for its kernels, which the end of a process does not. */
    if ((resets || !primaries[device].users) && (faults_look() || resets)) {
        memory_end_context(context);
        residency_end(context);
    }
    pthread_mutex_unlock(&mutex);
}
#define GIVE_UP_PRIMARY(name, resets)                                                                        \
    CuResult name(int device)                                                                                \
    {                                                                                                        \
        give_up_primary(device, resets);                                                                     \
        return real.name(device);                                                                            \
    }

GIVE_UP_PRIMARY(cuDevicePrimaryCtxReset, true)
GIVE_UP_PRIMARY(cuDevicePrimaryCtxReset_v2, true)
GIVE_UP_PRIMARY(cuDevicePrimaryCtxRelease, false)
GIVE_UP_PRIMARY(cuDevicePrimaryCtxRelease_v2, false)

#define DESTROY(name)                                                                                        \
    CuResult name(void *context)                                                                             \
    {                                                                                                        \
        faults_end_context(context);                                                                         \
        memory_end_context(context);                                                                         \
        return real.name(context);                                                                           \
    }

DESTROY(cuCtxDestroy)
DESTROY(cuCtxDestroy_v2)
