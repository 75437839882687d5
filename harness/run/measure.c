#include "run/measure.h"

#include "run/neighbours.h"
#include "run/stopping.h"
#include "run/stopwatch.h"

#define COPY_BYTES ((size_t)1 << 30)
#define WARM_UP_MS 5 /* a kernel's first milliseconds can be a tenth slower, and steady enough to stop on */
#define COOLING_MICROSECONDS 10000
#define PATIENCE_MS 300 /* for a throttled GPU to recover */

static void warn(Attempt *attempt, const char *warning)
{
    g_strlcpy(attempt->warning, warning, sizeof attempt->warning);
}

static gboolean measure(Context *context, Work work, Attempt *attempt)
{
    /* The first launch loads code, which waits for the device. */
    Work first = work;
    first.synchronises = TRUE;
    Lap lap;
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
    Work work = {reset_kernel, launch_kernel, kernel, (call->traits & ARCHPROOF_SYNCHRONISES) != 0};
    if (!measure(kernel->context, work, kernel->attempt))
        return FALSE;
    Timing *timing = &kernel->attempt->timing;
    if (timing->median_ms <= 0)
        return attempt_end(kernel->attempt, OUTCOME_BUILT, "its launch takes no measurable time");
    double per_second = 1000 / timing->median_ms;
    timing->gb_per_s = call->bytes * per_second / 1e9;
    timing->gflop_per_s = call->flops * per_second / 1e9;
    timing->items_per_s = call->items * per_second;
    timing->gpu_busy = neighbours_present();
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
                        measure(context, (Work){.launch = launch_copy, .data = &copy}, &attempt);
    cu.release(copy.buffer);
    return measured ? 2 * (double)copy.bytes / attempt.timing.median_ms / 1e6 : 0;
}
