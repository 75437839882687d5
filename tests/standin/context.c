/* The stand-in driver's context: memory, events and launches, on a simulated clock. Also its NVML. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "standin.h"

#define HOST_DELAY_MS 0.005 /* what a launch adds when the stream is not held */
#define COPY_GB_PER_S 3000

/* What the stopwatch's kernels read and write. */
typedef struct {
    uint32_t released, gave_up;
    uint64_t cycles, nanoseconds;
} Board;

static int sticky, cache_is_cold, laps;
static double now_ms;
static Board *holder;

int standin_log(const char *line)
{
    FILE *log = fopen(standin_setting("STANDIN_LOG", "/dev/null"), "a+");
    if (!log)
        abort();
    int count = 0;
    char seen[256];
    while (fgets(seen, sizeof seen, log))
        count += strncmp(seen, line, strlen(line)) == 0 && seen[strlen(line)] == '\n';
    fprintf(log, "%s\n", line);
    fclose(log);
    return count;
}

static int is_throttled(void)
{
    int period = standin_number("STANDIN_THROTTLED", 0);
    return period && laps % period == 0;
}

void standin_work(double ms)
{
    now_ms += ms * (cache_is_cold ? 1 : 0.5) * (is_throttled() ? 2 : 1) + (holder ? 0 : HOST_DELAY_MS);
    cache_is_cold = 0;
}

void standin_trap(int error)
{
    sticky = error;
}

/* A real context takes a while to go. */
static void linger(void)
{
    usleep(50000);
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = &sticky;
    standin_log("context");
    const char *lock = getenv("STANDIN_EXCLUSIVE");
    if (lock && flock(open(lock, O_RDWR | O_CREAT, 0666), LOCK_EX | LOCK_NB) != 0)
        return 46;
    if (lock)
        atexit(linger);
    return device ? 101 : standin_number("STANDIN_CONTEXT", 0);
}

int cuCtxSetCurrent(void *context)
{
    return context == &sticky ? 0 : 201;
}

int cuCtxGetCurrent(void **context)
{
    *context = &sticky;
    return 0;
}

int cuDevicePrimaryCtxReset_v2(int device)
{
    sticky = 0;
    return device ? 101 : 0;
}

int cuCtxSynchronize(void)
{
    if (holder && !holder->released) {
        holder->gave_up = 1;
        now_ms += 500;
    }
    holder = NULL;
    return sticky;
}

int cuStreamCreate(void **stream, unsigned flags)
{
    *stream = &now_ms;
    return flags ? 1 : sticky;
}

int cuMemGetInfo_v2(size_t *available, size_t *total)
{
    *total = (size_t)80 << 30;
    *available = (size_t)standin_number("STANDIN_FREE_MIB", 70000) << 20;
    return sticky;
}

/* An allocation is one byte, whatever its size. */
int cuMemAlloc_v2(unsigned char **pointer, size_t size)
{
    static unsigned char bytes[64];
    static size_t used;
    *pointer = &bytes[used++ % sizeof bytes];
    return size ? sticky : 1;
}

int cuMemFree_v2(const void *pointer)
{
    return pointer ? sticky : 1;
}

int cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    static Board board;
    *pointer = &board;
    return size == sizeof board && flags == 2 ? sticky : 1;
}

int cuMemHostGetDevicePointer_v2(void **pointer, void *host, unsigned flags)
{
    *pointer = host;
    return flags ? 1 : sticky;
}

int cuMemsetD8Async(unsigned char *to, unsigned char byte, size_t size, const void *stream)
{
    *to = byte;
    cache_is_cold |= size >= 50 << 20;
    return stream ? sticky : 400;
}

int cuMemcpyDtoDAsync_v2(const void *to, const void *from, size_t size, const void *stream)
{
    standin_work(2 * (double)size / COPY_GB_PER_S / 1e6);
    return to != from && stream ? sticky : 1;
}

int cuMemcpyDtoH_v2(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return cuCtxSynchronize();
}

int cuEventCreate(double **event, unsigned flags)
{
    static double events[8];
    static size_t used;
    *event = &events[used++ % 8];
    return flags ? 1 : sticky;
}

int cuEventRecord(double *event, const void *stream)
{
    *event = now_ms;
    return stream ? sticky : 400;
}

int cuEventElapsedTime(float *ms, const double *start, const double *end)
{
    *ms = (float)(*end - *start);
    return sticky;
}

int standin_stopwatch(const char *kernel, void **arguments)
{
    int holds = strcmp(kernel, "hold") == 0;
    if (!holds && strcmp(kernel, "clock") != 0)
        return sticky;
    Board *board = *(Board **)arguments[0];
    if (holds) {
        holder = board;
        return sticky;
    }
    board->nanoseconds = 10000;
    board->cycles = (uint64_t)STANDIN_CLOCK_MHZ * (is_throttled() ? 5 : 10);
    laps++;
    return sticky;
}

/* NOLINTBEGIN(misc-unused-parameters): the signatures are NVIDIA's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    return strncmp(uuid, "GPU-", 4) == 0 ? 0 : 6;
}

int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, void *processes)
{
    *count = 1 + (unsigned)standin_number("STANDIN_NEIGHBOURS", 0);
    return 0;
}
/* NOLINTEND(misc-unused-parameters) */
