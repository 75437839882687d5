#include "run/worker.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "run/images.h"
#include "run/measure.h"
#include "run/stopwatch.h"

/* What a kernel has printed must reach the runner before the word that its cell is over. */
static void report(const Attempt *attempt)
{
    fflush(stdout);
    g_autofree char *line = g_base64_encode((const guchar *)attempt, sizeof *attempt);
    dprintf(CHILD_CHANNEL_FD, "%s\n", line);
}

static void enter(Attempt *attempt, Stage stage)
{
    attempt->stage = stage;
    report(attempt);
}

static gboolean try_kernel(Context *context, const Request *request, Attempt *attempt)
{
    Kernel kernel = {
        .context = context, .attempt = attempt, .path = *request->slice ? request->slice : request->binary};
    gboolean passed = kernel_open(&kernel, request->target);
    if (passed) {
        enter(attempt, STAGE_RUN);
        passed = request->kind == REQUEST_TIME ? measure_kernel(&kernel) : kernel_check(&kernel);
    }
    kernel_close(&kernel);
    return passed;
}

static void serve(Context *context, const Request *request)
{
    Attempt attempt = {.stage = STAGE_LOAD};
    if (request->wants_copy)
        attempt.copy_gb_per_s = measure_copy(context);
    /* Or a worker's first PTX cell would be charged for loading the JIT compiler. */
    if (request->target.ptx)
        stopwatch_load();
    if (images_slice(request, &attempt)) {
        report(&attempt);
        if ((request->kind == REQUEST_LOAD ? images_load : try_kernel)(context, request, &attempt))
            attempt.outcome = OUTCOME_PASSED;
    }
    /* A wrong kernel may have written anywhere. A refused one never ran, so the worker can go on. */
    if (attempt.outcome == OUTCOME_WRONG || attempt.outcome == OUTCOME_CRASHED || !context_is_sound(context))
        attempt.spent = TRUE;
    report(&attempt);
}

gboolean worker_serve(GError **error)
{
    FILE *channel = fcntl(CHILD_CHANNEL_FD, F_SETFD, FD_CLOEXEC) == 0 ? fdopen(CHILD_CHANNEL_FD, "r") : NULL;
    if (!channel)
        return error_set(error, STATUS_INPUT,
                         WORKER_COMMAND " is for archproof's own use; try `archproof run`");
    /* Whole lines, so that what a kernel prints before it crashes is kept. */
    setvbuf(stdout, NULL, _IOLBF, 0);

    Context context;
    Attempt greeting = {.stage = STAGE_READY};
    g_autoptr(GError) fault = NULL;
    if (!context_open(&context, &fault))
        attempt_fault(&greeting, fault->message);
    report(&greeting);

    g_autofree char *line = NULL;
    size_t room = 0;
    Request request;
    while (!fault && getline(&line, &room, channel) > 0 && wire_decode(line, &request, sizeof request))
        serve(&context, &request);
    fclose(channel);
    return TRUE;
}
