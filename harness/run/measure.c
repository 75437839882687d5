#include "run/measure.h"

#include <dlfcn.h>

#include "run/stopping.h"

#define THROTTLED_SHARE 0.75 /* of the rated clock */
#define COPY_BYTES ((size_t)1 << 30)
#define WARM_UP_MS 5 /* a kernel's first milliseconds can be a tenth slower, and steady enough to stop on */
#define COOLING_MICROSECONDS 10000
#define PATIENCE_MS 300 /* for a throttled GPU to recover */

/* Work to time. A function that returns FALSE has ended the attempt. */
typedef struct {
    gboolean (*reset)(gpointer data); /* may be NULL */
    gboolean (*launch)(gpointer data);
    gpointer data;
    gboolean synchronises;
} TimedWork;

typedef struct {
    double ms, clock_mhz;
    gboolean throttled;
    gboolean stalled; /* the work waited for the held stream, so `ms` means nothing */
} Lap;

/* Host memory that the kernels below read and write. */
typedef struct {
    guint32 released, gave_up;
    guint64 cycles, nanoseconds;
} Mailbox;

/* `hold` blocks the stream until the host has queued everything. It gives up after half a second, so work
 * that waits for the device cannot deadlock. `clock` counts cycles over 10 us, from one tick of the timer to
 * another, since on some GPUs that ticks only once a microsecond. */
static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry hold(.param .u64 mailbox) {\n"
                          "  .reg .pred p; .reg .u32 released; .reg .u64 b, end, now;\n"
                          "  ld.param.u64 b, [mailbox];\n"
                          "  mov.u64 end, %globaltimer;\n"
                          "  add.u64 end, end, 500000000;\n"
                          "SPIN:\n"
                          "  ld.volatile.u32 released, [b];\n"
                          "  setp.ne.u32 p, released, 0;\n"
                          "  @p ret;\n"
                          "  mov.u64 now, %globaltimer;\n"
                          "  setp.lt.u64 p, now, end;\n"
                          "  @p bra SPIN;\n"
                          "  st.volatile.u32 [b+4], 1;\n"
                          "  ret;\n"
                          "}\n"
                          ".visible .entry clock(.param .u64 mailbox) {\n"
                          "  .reg .pred p; .reg .u64 b, start, now, first, last;\n"
                          "  ld.param.u64 b, [mailbox];\n"
                          "  mov.u64 now, %globaltimer;\n"
                          "TICK:\n"
                          "  mov.u64 start, %globaltimer;\n"
                          "  setp.eq.u64 p, start, now;\n"
                          "  @p bra TICK;\n"
                          "  mov.u64 first, %clock64;\n"
                          "COUNT:\n"
                          "  mov.u64 now, %globaltimer;\n"
                          "  sub.u64 now, now, start;\n"
                          "  setp.lt.u64 p, now, 10000;\n"
                          "  @p bra COUNT;\n"
                          "  mov.u64 last, %clock64;\n"
                          "  sub.u64 last, last, first;\n"
                          "  st.volatile.u64 [b+8], last;\n"
                          "  st.volatile.u64 [b+16], now;\n"
                          "  ret;\n"
                          "}\n";

/* Made on first use, and kept for the worker's life. */
static struct {
    void *module, *hold, *clock, *start, *stop;
    volatile Mailbox *mailbox;
    CuPointer device_mailbox, flush;
    int l2_bytes, rated_khz;
} watch;

/* The stopwatch's own module may have come from the cache. */
void measure_load_compiler(void)
{
    static void *module;
    if (!module)
        cu.module_load(&module, ptx);
}

static CuResult prepare(const Context *context)
{
    if (watch.flush)
        return CU_SUCCESS;
    return cu.module_load(&watch.module, ptx) ?: cu.module_function(&watch.hold, watch.module, "hold")
           ?: cu.module_function(&watch.clock, watch.module, "clock")
           ?: cu.event_create(&watch.start, 0) ?: cu.event_create(&watch.stop, 0)
           ?: cu.host_allocate((void **)&watch.mailbox, sizeof(Mailbox), CU_HOST_MAPPED)
           ?: cu.host_map(&watch.device_mailbox, (void *)watch.mailbox, 0)
           ?: cu.device_attribute(&watch.rated_khz, CU_CLOCK_KHZ, context->device)
           ?: cu.device_attribute(&watch.l2_bytes, CU_L2_BYTES, context->device)
           ?: cu.allocate(&watch.flush, (size_t)MAX(watch.l2_bytes, 1));
}

static CuResult launch(void *function, void *stream)
{
    return cu.launch(function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&watch.device_mailbox}, NULL);
}

static CuResult begin(void *stream, gboolean held)
{
    *watch.mailbox = (Mailbox){0};
    return cu.fill(watch.flush, 0, (size_t)watch.l2_bytes, stream) ?: cu.context_wait()
           ?: (held ? launch(watch.hold, stream) : CU_SUCCESS) ?: cu.event_record(watch.start, stream);
}

static CuResult end(void *stream, float *ms)
{
    CuResult queued = cu.event_record(watch.stop, stream) ?: launch(watch.clock, stream);
    watch.mailbox->released = TRUE;
    return queued ?: cu.context_wait() ?: cu.event_elapsed(ms, watch.start, watch.stop);
}

/* Times one launch, from a cold L2 cache and without the host's share. FALSE ends the attempt. */
static gboolean stopwatch_lap(Context *context, const TimedWork *work, Lap *lap, Attempt *attempt)
{
    CuResult result = prepare(context);
    if (result)
        return attempt_end(attempt, OUTCOME_BUILT, "the stopwatch failed: %s", driver_api_describe(result));
    if (work->reset && !work->reset(work->data))
        return FALSE;
    float ms = 0;
    result = begin(context->stream, !work->synchronises);
    if (!result && !work->launch(work->data)) {
        watch.mailbox->released = TRUE;
        return FALSE;
    }
    result = result ?: end(context->stream, &ms);
    if (result)
        return context_fail(context, attempt, (int)result, driver_api_describe(result));
    double mhz = 1000.0 * (double)watch.mailbox->cycles / (double)watch.mailbox->nanoseconds;
    *lap = (Lap){ms, mhz, mhz * 1000 < THROTTLED_SHARE * watch.rated_khz, watch.mailbox->gave_up != 0};
    return TRUE;
}

enum { NVML_INSUFFICIENT_SIZE = 7, ROOM = 16 };

typedef struct {
    unsigned id;
    guint64 memory;
    unsigned gpu_instance, compute_instance;
} NvmlProcess;

typedef int (*ListProcesses)(void *device, unsigned *count, NvmlProcess *processes);

static struct {
    gboolean tried;
    void *device;
    ListProcesses list; /* NULL without NVML */
} nvml;

/* The runner chose the worker's GPU by its UUID. */
void measure_start_nvml(void)
{
    void *library = nvml.tried ? NULL : dlopen("libnvidia-ml.so.1", RTLD_NOW);
    nvml.tried = TRUE;
    if (!library)
        return;
    int (*start)(void) = (int (*)(void))dlsym(library, "nvmlInit_v2");
    int (*find)(const char *, void **) =
        (int (*)(const char *, void **))dlsym(library, "nvmlDeviceGetHandleByUUID");
    if (start && find && !start() && !find(g_getenv("CUDA_VISIBLE_DEVICES"), &nvml.device))
        nvml.list = (ListProcesses)dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v2");
}

/* FALSE without NVML. In a container it gives the host's process ids, so the worker can only count itself
 * out. */
static gboolean gpu_is_shared(void)
{
    measure_start_nvml();
    NvmlProcess processes[ROOM];
    unsigned count = ROOM;
    int status = nvml.list ? nvml.list(nvml.device, &count, processes) : -1;
    return status == NVML_INSUFFICIENT_SIZE || (status == 0 && count > 1);
}

static void warn(Attempt *attempt, const char *warning)
{
    g_strlcpy(attempt->warning, warning, sizeof attempt->warning);
}

static gboolean measure(Context *context, TimedWork work, Attempt *attempt)
{
    /* The first launch loads code, which waits for the device. */
    TimedWork first = work;
    first.synchronises = TRUE;
    Lap lap = {0};
    if (!stopwatch_lap(context, &first, &lap, attempt))
        return FALSE;

    Samples samples = {0};
    double warm_ms = 0, spent_ms = 0, lost_ms = 0, clocks = 0;
    while (!samples_suffice(&samples, spent_ms)) {
        gint64 start = g_get_monotonic_time();
        if (!stopwatch_lap(context, &work, &lap, attempt))
            return FALSE;
        double wall_ms = (double)(g_get_monotonic_time() - start) / 1000;
        if (lap.stalled) {
            warn(attempt, "its launch waits for the device, but does not declare that it synchronises");
            work.synchronises = TRUE;
        } else if (warm_ms < WARM_UP_MS && lap.ms < WARM_UP_MS) {
            warm_ms += wall_ms;
        } else if (lap.throttled && lost_ms < PATIENCE_MS) {
            g_usleep(COOLING_MICROSECONDS);
            lost_ms += wall_ms + COOLING_MICROSECONDS / 1000.0;
        } else {
            if (lap.throttled)
                warn(attempt, "timed while the GPU was throttled");
            samples_add(&samples, lap.ms);
            clocks += lap.clock_mhz;
            spent_ms += wall_ms;
        }
    }
    attempt->timing = samples_summarise(&samples);
    attempt->timing.clock_mhz = clocks / samples.count;
    attempt->timing.includes_host = work.synchronises;
    return TRUE;
}

static gboolean reset_kernel(gpointer kernel)
{
    return kernel_step(kernel, ARCHPROOF_RESET);
}

static gboolean launch_kernel(gpointer kernel)
{
    return kernel_step(kernel, ARCHPROOF_LAUNCH);
}

gboolean measure_kernel(Kernel *kernel)
{
    const struct ArchproofCall *call = &kernel->call;
    kernel->call.large = TRUE;
    if (!kernel_step(kernel, ARCHPROOF_SET_UP))
        return FALSE;
    TimedWork work = {reset_kernel, launch_kernel, kernel, (call->traits & ARCHPROOF_SYNCHRONISES) != 0};
    if (!measure(kernel->context, work, kernel->attempt))
        return FALSE;
    Timing *timing = &kernel->attempt->timing;
    if (timing->median_ms <= 0)
        return attempt_end(kernel->attempt, OUTCOME_BUILT, "its launch takes no measurable time");
    double per_second = 1000 / timing->median_ms;
    timing->gb_per_s = call->bytes * per_second / 1e9;
    timing->gflop_per_s = call->flops * per_second / 1e9;
    timing->items_per_s = call->items * per_second;
    timing->gpu_busy = gpu_is_shared();
    return TRUE;
}

typedef struct {
    CuPointer buffer; /* of twice `bytes` */
    size_t bytes;
    void *stream;
} Copy;

static gboolean launch_copy(gpointer data)
{
    const Copy *copy = data;
    return cu.copy(copy->buffer + copy->bytes, copy->buffer, copy->bytes, copy->stream) == CU_SUCCESS;
}

double measure_copy(Context *context)
{
    size_t available = 0, total = 0;
    cu.memory_info(&available, &total);
    Copy copy = {.bytes = MIN(COPY_BYTES, available / 4 >> 20 << 20), .stream = context->stream};
    if (cu.allocate(&copy.buffer, 2 * copy.bytes))
        return 0;
    Attempt attempt = {0};
    gboolean measured = !cu.fill(copy.buffer, 0x5a, copy.bytes, copy.stream) &&
                        measure(context, (TimedWork){.launch = launch_copy, .data = &copy}, &attempt);
    cu.release(copy.buffer);
    return measured ? 2 * (double)copy.bytes / attempt.timing.median_ms / 1e6 : 0;
}
