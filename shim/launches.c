/* Every way to launch a kernel on a stream. After a kernel's first launch in a test, this takes no lock and
 * makes no system call. */
#include <string.h>

#include "occupancy.h"
#include "shim.h"

#define ATTRIBUTES_LIMIT 32

CuResult launch_check(Launch *launch, const void *caller)
{
    launch->kernel = kernel_find(launch->function, caller);
    CuResult result =
        PRETENDING ? module_refusal(launch->kernel->module) ?: limits_check(launch) : CU_SUCCESS;
    const Kernel *kernel = launch->kernel;
    if (!result && kernel->figures.hollow) {
        trace_note(NOTE(TRACE_GPU_LACKS, .kernel = kernel), "%s", kernel->module->swap->why);
        result = CU_NOT_SUPPORTED;
    }
    launch->refused_there = result != CU_SUCCESS;
    return result;
}

static bool is_for_size(CuResult result)
{
    return result == CU_OUT_OF_RESOURCES || result == CU_COOPERATIVE_TOO_LARGE ||
           result == CU_INVALID_CLUSTER_SIZE;
}

/* The real driver has refused a launch. Either every GPU would, or the real one is the smaller. */
static void explain_refusal(const Launch *launch, CuResult result)
{
    Kernel *kernel = launch->kernel;
    const unsigned *block = launch->shape.block;
    uint64_t threads = (uint64_t)block[0] * block[1] * block[2];
    bool swapped = AS_OTHER_GPU && kernel->module->swap;
    int own_bound =
        swapped ? kernel->figures.threads : kernel_real_figure(launch->function, FUNCTION_THREADS);
    uint64_t bound = (uint64_t)(own_bound ?: BLOCK_THREADS);
    unsigned allowed = (unsigned)kernel_real_figure(launch->function, FUNCTION_DYNAMIC_SHARED);
    if (threads > bound)
        over_limit(kernel, result, threads, "threads in a block", bound);
    else if (result == CU_INVALID_VALUE && allowed && launch->shape.shared > allowed)
        over_limit(kernel, result, launch->shape.shared, "bytes of dynamic shared memory without opting in",
                   allowed);
    else if (AS_OTHER_GPU ? is_for_size(result) || !swapped
                          : PRETENDING && result == CU_COOPERATIVE_TOO_LARGE)
        trace_note(NOTE(TRACE_INCOMPLETE, .kernel = kernel, .result = result),
                   " is refused by the real GPU, and the other may take it: %s", shim_error_name(result));
}

static CuResult refused(const Launch *launch, CuResult result)
{
    const unsigned *grid = launch->shape.grid, *block = launch->shape.block;
    trace_note(NOTE(TRACE_REFUSED, .kernel = launch->kernel, .result = result),
               ", with %ux%ux%u blocks of %ux%ux%u threads and %u bytes of dynamic shared memory: %s",
               grid[0], grid[1], grid[2], block[0], block[1], block[2], launch->shape.shared,
               shim_error_name(result));
    return result;
}

/* Every launch that is accepted comes this way, also one that only joins a graph. */
static void note_block(const Launch *launch)
{
    const unsigned *block = launch->shape.block;
    unsigned threads = block[0] * block[1] * block[2], known = launch->kernel->threads;
    while (threads > known && !atomic_compare_exchange_weak(&launch->kernel->threads, &known, threads))
        continue;
}

CuResult launch_answer(const Launch *launch, CuResult result)
{
    if (!result)
        note_block(launch);
    /* After a fault every launch fails. One from a destructor may find the driver gone. A library answers for
     * its own. The want of an image is noted already. */
    if (!result || faults_note(result) || result == CU_DEINITIALIZED ||
        launch->kernel->module->origin == ORIGIN_LIBRARY || module_refusal(launch->kernel->module))
        return result;
    if (!launch->refused_there)
        explain_refusal(launch, module_answer(launch->kernel->module, result));
    return refused(launch, result);
}

void launch_note(Kernel *kernel, const Test *test)
{
    unsigned threads = kernel->threads;
    if (kernel->launched_in == test && kernel->noted_threads == threads)
        return;
    trace_note(NOTE(TRACE_LAUNCH, .kernel = kernel, .test = test, .threads = threads),
               kernel->module->origin == ORIGIN_THIRD_PARTY && kernel->module->place ? "%zu" : NULL,
               kernel->module->place);
    if (kernel->module->doubt)
        trace_note(NOTE(TRACE_DOUBT, .module = kernel->module, .test = test), "%s", kernel->module->doubt);
    kernel->launched_in = test;
    kernel->noted_threads = threads;
}

static CuResult launching(Launch *launch, const void *caller)
{
    launch->test = test_now();
    faults_settle(launch->test);
    return launch_check(launch, caller);
}

/* A captured launch only joins a graph, which may never run. */
static CuResult launched(const Launch *launch, void *stream, CuResult result)
{
    int capturing = 0;
    if (result)
        return launch_answer(launch, result);
    note_block(launch);
    if (stream && !real.cuStreamIsCapturing(stream, &capturing) && capturing) {
        kernel_joins_graph(launch->kernel, launch->function);
    } else {
        faults_watch_context(launch->test);
        launch_note(launch->kernel, launch->test);
        if (launch->unconfined)
            residency_note(launch->test, launch->unconfined);
    }
    return result;
}

/* `call` launches on the stream `on`. */
#define QUEUE(launch, checked, stream, default_stream, call)                                                 \
    void *named = (stream) ?: (default_stream), *on = (checked) ? NULL : detour_begin(&(launch), named);     \
    if (on && detour_end(&(launch), named, call))                                                            \
        return launched(&(launch), named, CU_SUCCESS);                                                       \
    on = (stream);                                                                                           \
    return launched(&(launch), named, (checked) ?: (call))

#define LAUNCH(name, default_stream, is_cooperative, ...)                                                    \
    Launch launch = {.function = function,                                                                   \
                     .shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared},               \
                     .cooperative = (is_cooperative)};                                                       \
    CuResult checked = launching(&launch, CALLER);                                                           \
    QUEUE(launch, checked, stream, default_stream,                                                           \
          real.name(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, on, __VA_ARGS__))

CuResult cuLaunchKernel(CU_LAUNCH, void **extra)
{
    LAUNCH(cuLaunchKernel, NULL, false, arguments, extra);
}

CuResult cuLaunchKernel_ptsz(CU_LAUNCH, void **extra)
{
    LAUNCH(cuLaunchKernel_ptsz, CU_PER_THREAD_STREAM, false, arguments, extra);
}

CuResult cuLaunchCooperativeKernel(CU_LAUNCH)
{
    LAUNCH(cuLaunchCooperativeKernel, NULL, true, arguments);
}

CuResult cuLaunchCooperativeKernel_ptsz(CU_LAUNCH)
{
    LAUNCH(cuLaunchCooperativeKernel_ptsz, CU_PER_THREAD_STREAM, true, arguments);
}

static CuResult launch_ex(__typeof__(cuLaunchKernelEx) *call, void *default_stream, const void *caller,
                          CU_LAUNCH_EX)
{
    if (!config || (config->count && !config->attributes))
        return call(config, function, arguments, extra);
    Launch launch = {.function = function, .shape = config->shape};
    unsigned overlap = config->count;
    for (unsigned i = 0; i < config->count; i++) {
        const unsigned *value = config->attributes[i].value.words;
        int id = config->attributes[i].id;
        launch.cooperative |= id == LAUNCH_COOPERATIVE && value[0];
        launch.cluster = id == LAUNCH_CLUSTER ? value[0] * value[1] * value[2] : launch.cluster;
        overlap = id == LAUNCH_OVERLAP ? i : overlap;
    }
    CuResult result = launching(&launch, caller);

    /* Before Hopper a launch never overlaps the one before it, and its code does not wait for that one. */
    CuLaunchConfig copy = *config;
    CuLaunchAttribute attributes[ATTRIBUTES_LIMIT];
    if (overlap < config->count && launch.kernel->module->swap && settings.as.arch < CLUSTER_ARCH &&
        config->count <= ATTRIBUTES_LIMIT) {
        copy.attributes = memcpy(attributes, config->attributes, config->count * sizeof *attributes);
        attributes[overlap].id = LAUNCH_IGNORE;
    }
    QUEUE(launch, result, config->stream, default_stream,
          call(&(CuLaunchConfig){copy.shape, on, copy.attributes, copy.count}, function, arguments, extra));
}

CuResult cuLaunchKernelEx(CU_LAUNCH_EX)
{
    return launch_ex(real.cuLaunchKernelEx, NULL, CALLER, config, function, arguments, extra);
}

CuResult cuLaunchKernelEx_ptsz(CU_LAUNCH_EX)
{
    return launch_ex(real.cuLaunchKernelEx_ptsz, CU_PER_THREAD_STREAM, CALLER, config, function, arguments,
                     extra);
}
