#include "run/worker.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "cuda/fatbin.h"
#include "inspect/slice.h"
#include "run/measure.h"

/* Linked -rdc code keeps its PTX apart, for the driver to link. Slicing cannot make the driver choose that
 * over the linked cubins, so it counts only in a binary that was built for the target alone. */
static GPtrArray *find_fatbins(const WorkerRequest *request, gboolean *relocatable, Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    GPtrArray *fatbins = slice_fatbins(request->binary, FATBIN_SECTION, request->target, &error);
    *relocatable = fatbins && fatbins->len == 0 && request->target.ptx && !*request->slice;
    if (*relocatable) {
        g_ptr_array_unref(fatbins);
        fatbins = slice_fatbins(request->binary, FATBIN_RELOCATABLE_SECTION, request->target, &error);
    }
    if (!fatbins) {
        attempt_fault(attempt, error->message);
    } else if (fatbins->len == 0) {
        attempt_end(attempt, OUTCOME_NO_LOAD, "the binary holds no %s image", target_name(request->target));
        g_clear_pointer(&fatbins, g_ptr_array_unref);
    }
    return fatbins;
}

/* Writes the request's slice, if it wants one, having seen that the binary holds the target. */
static gboolean images_slice(const WorkerRequest *request, Attempt *attempt)
{
    gboolean relocatable;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) fatbins = find_fatbins(request, &relocatable, attempt);
    return fatbins &&
           (!*request->slice || slice_write(request->binary, request->target, request->slice, &error) >= 0 ||
            attempt_fault(attempt, error->message));
}

static CuResult load_module(GBytes *fatbin)
{
    void *module = NULL;
    CuResult result = cu.module_load(&module, g_bytes_get_data(fatbin, NULL));
    return result ? result : cu.module_unload(module);
}

/* The link is not completed, since it may need libraries that only the program's runtime brings. */
static CuResult compile_for_link(GBytes *fatbin)
{
    void *link = NULL;
    CuResult result = cu.link_create(0, NULL, NULL, &link);
    if (result)
        return result;
    result = cu.link_add(link, CU_LINK_FATBIN, g_bytes_get_data(fatbin, NULL), g_bytes_get_size(fatbin), NULL,
                         0, NULL, NULL);
    cu.link_destroy(link);
    return result;
}

/* A program cannot be relied on to notice that the driver refuses one of its images. */
static gboolean images_load(Context *context, const WorkerRequest *request, Attempt *attempt)
{
    gboolean relocatable;
    g_autoptr(GPtrArray) fatbins = find_fatbins(request, &relocatable, attempt);
    if (!fatbins)
        return FALSE;
    gint64 start = g_get_monotonic_time();
    for (guint i = 0; i < fatbins->len; i++) {
        CuResult result = (relocatable ? compile_for_link : load_module)(fatbins->pdata[i]);
        if (result)
            return context_fail(context, attempt, (int)result, driver_api_describe(result));
    }
    attempt->load_ms = (double)(g_get_monotonic_time() - start) / 1000;
    attempt->crowded = context_is_crowded();
    return TRUE;
}

/* What a kernel has printed must reach the runner before the word that its cell is over. */
static void report(const Attempt *attempt)
{
    fflush(stdout);
    g_autofree char *line = g_base64_encode((const guchar *)attempt, sizeof *attempt);
    dprintf(CHILD_CHANNEL_FD, "%s\n", line);
}

static void enter(Attempt *attempt, AttemptStage stage)
{
    attempt->stage = stage;
    report(attempt);
}

static gboolean try_kernel(Context *context, const WorkerRequest *request, Attempt *attempt)
{
    Kernel kernel = {
        .context = context, .attempt = attempt, .path = *request->slice ? request->slice : request->binary};
    gboolean passed = kernel_open(&kernel, request->target);
    if (passed) {
        enter(attempt, ATTEMPT_RUN);
        passed = request->action == ACTION_TIME ? measure_kernel(&kernel) : kernel_check(&kernel);
    }
    kernel_close(&kernel);
    if (request->action == ACTION_TIME)
        kernel_list_libraries(attempt->library_files, sizeof attempt->library_files);
    return passed;
}

static void serve(Context *context, const WorkerRequest *request)
{
    Attempt attempt = {.stage = ATTEMPT_LOAD};
    if (request->wants_copy)
        attempt.copy_gb_per_s = measure_copy(context);
    /* Or a worker's first PTX cell would be charged for that. */
    if (request->target.ptx && !request->pretending && request->action != ACTION_TIME)
        measure_load_compiler();
    if (images_slice(request, &attempt)) {
        report(&attempt);
        if ((request->action == ACTION_LOAD ? images_load : try_kernel)(context, request, &attempt))
            attempt.outcome = OUTCOME_PASSED;
    }
    /* A wrong kernel may have written anywhere. A refused one never ran, so the worker can go on. */
    if (attempt.outcome == OUTCOME_WRONG || attempt.outcome == OUTCOME_CRASHED || !context_is_sound(context))
        attempt.spent = TRUE;
    report(&attempt);
}

static void get_ready(FILE *channel)
{
    g_autofree char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, channel) > 0 && strcmp(g_strchomp(line), WORKER_GO) != 0) {
        dlopen(line, RTLD_NOW | RTLD_LOCAL);
        measure_start_nvml();
    }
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
    Attempt greeting = {.stage = ATTEMPT_READY};
    g_autoptr(GError) fault = NULL;
    gboolean started = context_start_driver(&fault);
    report(&(Attempt){.stage = ATTEMPT_STARTING});
    get_ready(channel);
    if (!started || !context_open(&context, &fault))
        attempt_fault(&greeting, fault->message);
    report(&greeting);

    g_autofree char *line = NULL;
    size_t room = 0;
    WorkerRequest request;
    while (!fault && getline(&line, &room, channel) > 0 && channel_decode(line, &request, sizeof request))
        serve(&context, &request);
    fclose(channel);
    return TRUE;
}
