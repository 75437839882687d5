#include "run/context.h"

#define CROWDED_BYTES (256 << 20)

/* Too old a driver for the runtime or for a call (35, 36); no image, or none that it can read or compile. */
static const int refusals[] = {35, 36, 98, 200, 209, 218, 221, 222, 223, 0};
/* A stub (34); a GPU that is taken or gone (46, 100); ECC and NVLink errors; a driver set up wrongly. */
static const int machine_faults[] = {34, 46, 100, 214, 220, 802, 803, 804, 0};

static gboolean is_among(int cuda_error, const int *list)
{
    while (*list && *list != cuda_error)
        list++;
    return *list != 0;
}

gboolean context_start_driver(GError **error)
{
    return driver_api_load(error) && driver_api_check(cu.init(0), "start", error);
}

gboolean context_open(Context *context, GError **error)
{
    return driver_api_check(cu.device_get(&context->device, 0), "find the GPU", error) &&
           driver_api_check(cu.context_retain(&context->handle, context->device), "make a context", error) &&
           driver_api_check(cu.context_set(context->handle), "use its context", error) &&
           driver_api_check(cu.stream_create(&context->stream, 0), "make a stream", error) &&
           driver_api_check(cu.allocate(&context->canary, 1), "allocate memory", error);
}

/* A kernel that calls cudaDeviceReset fails this too, since the stream and the canary are then gone. */
gboolean context_is_sound(Context *context)
{
    static guint8 sent;
    guint8 received = sent++;
    return !cu.context_set(context->handle) && !cu.context_wait() &&
           !cu.download(&(guint8){0}, context->canary, 1) &&
           !cu.fill(context->canary, sent, 1, context->stream) &&
           !cu.download(&received, context->canary, 1) && received == sent;
}

gboolean context_is_crowded(void)
{
    size_t available = 0, total = 0;
    return !cu.memory_info(&available, &total) && available < CROWDED_BYTES;
}

gboolean context_fail(Context *context, Attempt *attempt, int cuda_error, const char *message)
{
    attempt->cuda_error = cuda_error;
    if (is_among(cuda_error, machine_faults))
        return attempt_fault(attempt, message);
    Outcome outcome = OUTCOME_WRONG;
    if (!context_is_sound(context))
        outcome = OUTCOME_CRASHED;
    else if (is_among(cuda_error, refusals) || (cuda_error && attempt->stage == ATTEMPT_LOAD))
        outcome = OUTCOME_NO_LOAD;
    attempt_end(attempt, outcome, "%s", message);
    if (outcome != OUTCOME_CRASHED &&
        (cuda_error == CU_OUT_OF_MEMORY || (outcome == OUTCOME_WRONG && context_is_crowded())))
        attempt_excuse(attempt);
    return FALSE;
}
