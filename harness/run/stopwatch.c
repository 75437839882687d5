#include "run/stopwatch.h"

#define THROTTLED_SHARE 0.75 /* of the rated clock */

/* Host memory that the kernels below read and write. */
typedef struct {
    guint32 released, gave_up;
    guint64 cycles, nanoseconds;
} Board;

/* `hold` blocks the stream until the host has queued everything. It gives up after half a second, so work
 * that waits for the device cannot deadlock. `clock` counts cycles over 10 us, from one tick of the timer to
 * another, since on some GPUs that ticks only once a microsecond. */
static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry hold(.param .u64 board) {\n"
                          "  .reg .pred p; .reg .u32 released; .reg .u64 b, end, now;\n"
                          "  ld.param.u64 b, [board];\n"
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
                          ".visible .entry clock(.param .u64 board) {\n"
                          "  .reg .pred p; .reg .u64 b, start, now, first, last;\n"
                          "  ld.param.u64 b, [board];\n"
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
    volatile Board *board;
    CuPointer device_board, flush;
    int l2_bytes, rated_khz;
} watch;

CuResult stopwatch_load(void)
{
    return watch.module ? CU_SUCCESS : cu.module_load(&watch.module, ptx);
}

static CuResult prepare(const Context *context)
{
    if (watch.flush)
        return CU_SUCCESS;
    return stopwatch_load() ?: cu.module_function(&watch.hold, watch.module, "hold")
           ?: cu.module_function(&watch.clock, watch.module, "clock")
           ?: cu.event_create(&watch.start, 0) ?: cu.event_create(&watch.stop, 0)
           ?: cu.host_allocate((void **)&watch.board, sizeof(Board), CU_HOST_MAPPED)
           ?: cu.host_map(&watch.device_board, (void *)watch.board, 0)
           ?: cu.device_attribute(&watch.rated_khz, CU_CLOCK_KHZ, context->device)
           ?: cu.device_attribute(&watch.l2_bytes, CU_L2_BYTES, context->device)
           ?: cu.allocate(&watch.flush, (size_t)MAX(watch.l2_bytes, 1));
}

static CuResult launch(void *function, void *stream)
{
    return cu.launch(function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&watch.device_board}, NULL);
}

static CuResult begin(void *stream, gboolean held)
{
    *watch.board = (Board){0};
    return cu.fill(watch.flush, 0, (size_t)watch.l2_bytes, stream) ?: cu.context_wait()
           ?: (held ? launch(watch.hold, stream) : CU_SUCCESS) ?: cu.event_record(watch.start, stream);
}

static CuResult end(void *stream, float *ms)
{
    CuResult queued = cu.event_record(watch.stop, stream) ?: launch(watch.clock, stream);
    watch.board->released = TRUE;
    return queued ?: cu.context_wait() ?: cu.event_elapsed(ms, watch.start, watch.stop);
}

gboolean stopwatch_lap(Context *context, const Work *work, Lap *lap, Attempt *attempt)
{
    CuResult result = prepare(context);
    if (result)
        return attempt_end(attempt, OUTCOME_BUILT, "the stopwatch failed: %s", driver_api_describe(result));
    if (work->reset && !work->reset(work->data))
        return FALSE;
    float ms = 0;
    result = begin(context->stream, !work->synchronises);
    if (!result && !work->launch(work->data)) {
        watch.board->released = TRUE;
        return FALSE;
    }
    result = result ?: end(context->stream, &ms);
    if (result)
        return context_fail(context, attempt, (int)result, driver_api_describe(result));
    double mhz = 1000.0 * (double)watch.board->cycles / (double)watch.board->nanoseconds;
    *lap = (Lap){ms, mhz, mhz * 1000 < THROTTLED_SHARE * watch.rated_khz, watch.board->gave_up != 0};
    return TRUE;
}
