/* Every way to load code and to get a kernel from it. */
#include <stdlib.h>
#include <string.h>

#include "shim.h"

/* No image, or one that the driver cannot read, compile or link. */
static const int load_errors[] = {200, 209, 218, 221, 222, 223, 300, 302, 303};

static Table modules, kernels;

static Module *module_new(const char *file, const void *caller)
{
    const char *loader = file_at(caller);
    if (origin_of(loader) == ORIGIN_LIBRARY)
        file = loader;
    /* The runner is found now, since a first launch may come when it has been destroyed. */
    test_now();
    Module *module = shim_keep(sizeof *module);
    module->origin = origin_of(file);
    char *path = module->origin == ORIGIN_OWN ? realpath(file, NULL) : NULL;
    module->file = shim_keep_text(path ?: file);
    free(path);
    return module;
}

CuResult module_refusal(const Module *module)
{
    const ShimSwap *swap = module->swap;
    if (!swap || swap->result != SWAP_REFUSED)
        return CU_SUCCESS;
    trace_note(NOTE(TRACE_NO_IMAGE, .module = module, .result = (CuResult)swap->error), "%s", swap->why);
    return (CuResult)swap->error;
}

/* Sets `image` to what the driver should get, or returns the other GPU's refusal. The runtime loads an image
 * once and remembers the answer, so its refusal waits for each test that uses the code. The driver
 * has done with an image when its load returns, unless that is the runtime's or `lasts`. */
static CuResult module_swap(Module *module, const void **image, size_t size, bool lasts)
{
    module->from_runtime = *image && image_is_from_runtime(*image);
    if (AS_OTHER_GPU && module->from_runtime && module->origin != ORIGIN_LIBRARY)
        module->place = file_place(image_fatbin(*image));
    if (!PRETENDING || module->origin != ORIGIN_OWN || !*image)
        return CU_SUCCESS;
    const ShimSwap *swap =
        swap_find(*image, size, module->file, lasts || module->from_runtime ? NULL : &module->loan);
    if (swap->result == SWAP_THIRD_PARTY) {
        module->origin = ORIGIN_THIRD_PARTY;
        module->doubt = swap->why;
        return CU_SUCCESS;
    }
    module->swap = swap;
    module->doubt = swap->reads_sm_id ? "a kernel reads %smid or %nsmid, which are the real GPU's" : NULL;
    *image = swap_image(module->loan.swap ?: swap, *image);
    if (!module->from_runtime)
        return module_refusal(module);
    if (swap->result == SWAP_REFUSED)
        trace_note(NOTE(TRACE_UNUSED_IMAGE, .module = module, .result = (CuResult)swap->error), "%s",
                   swap->why);
    return CU_SUCCESS;
}

bool module_is_swapped(const Module *module, const Kernel *kernel, bool lasting)
{
    const ShimSwap *swap = module->swap;
    if (swap && (swap->result == SWAP_IMPOSSIBLE || swap->result == SWAP_GPU_LACKS)) {
        TraceType type = swap->result == SWAP_GPU_LACKS ? TRACE_GPU_LACKS
                         : kernel                       ? TRACE_INCOMPLETE
                                                        : TRACE_DOUBT;
        trace_note(NOTE(type, .kernel = kernel, .module = module, .lasting = lasting), "%s", swap->why);
    }
    return swap && swap->result == SWAP_DONE;
}

CuResult module_answer(const Module *module, CuResult result)
{
    /* Code that could not be swapped may link to nothing on the real GPU, and then lacks every name. */
    if (result == CU_NOT_FOUND)
        module_is_swapped(module, NULL, module->from_runtime);
    bool refused = false;
    for (size_t i = 0; result && i < COUNT(load_errors); i++)
        refused |= (int)result == load_errors[i];
    /* NVIDIA's libraries try images that do not suit as a matter of course. */
    if (faults_note(result) || !refused || module->origin == ORIGIN_LIBRARY || module_refusal(module))
        return result;
    if (!AS_OTHER_GPU)
        trace_note(NOTE(TRACE_NO_IMAGE, .module = module, .result = result),
                   "the driver refuses code in %s: %s", *module->file ? basename(module->file) : "memory",
                   shim_error_name(result));
    else if (!module->swap || module_is_swapped(module, NULL, module->from_runtime))
        trace_note(NOTE(TRACE_DOUBT, .module = module, .result = result, .lasting = module->from_runtime),
                   "the real GPU refuses code that was meant for the other: %s", shim_error_name(result));
    return result;
}

static CuResult loaded(Module *module, void **handle, CuResult result)
{
    swap_return(&module->loan);
    if (!result)
        table_set(&modules, *handle, module);
    return module_answer(module, result);
}

#define LOAD_IMAGE(function, lasts, ...)                                                                     \
    Module *module = module_new(file_at(image), CALLER);                                                     \
    return module_swap(module, &image, 0, lasts) ?: loaded(module, handle, real.function(handle, __VA_ARGS__))

CuResult cuLibraryLoadData(void **handle, const void *image, CU_LIBRARY_OPTIONS)
{
    /* One of its options promises the driver that the image stays. */
    LOAD_IMAGE(cuLibraryLoadData, more_count > 0, image, options, values, count, more, more_values,
               more_count);
}

CuResult cuModuleLoadData(void **handle, const void *image)
{
    LOAD_IMAGE(cuModuleLoadData, false, image);
}

CuResult cuModuleLoadDataEx(void **handle, const void *image, unsigned count, CU_JIT_OPTIONS)
{
    LOAD_IMAGE(cuModuleLoadDataEx, false, image, count, options, values);
}

CuResult cuModuleLoadFatBinary(void **handle, const void *image)
{
    Module *module = module_new(file_at(image), CALLER);
    const void *swapped = image;
    return module_swap(module, &swapped, 0, false)
               ?: loaded(module, handle,
                         (swapped == image ? real.cuModuleLoadFatBinary : real.cuModuleLoadData)(handle,
                                                                                                 swapped));
}

/* As `module_swap`, for a file. `image` is NULL if the driver should read that itself. */
static CuResult module_swap_file(Module *module, const char *path, const void **image, bool lasts)
{
    size_t size = 0;
    char *content = PRETENDING && module->origin == ORIGIN_OWN ? shim_read_file(path, &size) : NULL;
    if (!content)
        return CU_SUCCESS;
    const void *swapped = content;
    module->file = ""; /* wherever it lies, it is the program that chose it */
    CuResult result = module_swap(module, &swapped, size, lasts);
    *image = swapped == content ? NULL : swapped;
    free(content);
    return result;
}

CuResult cuModuleLoad(void **handle, const char *path)
{
    Module *module = module_new(path ?: "", CALLER);
    const void *image = NULL;
    return module_swap_file(module, path, &image, false)
               ?: loaded(module, handle,
                         image ? real.cuModuleLoadData(handle, image) : real.cuModuleLoad(handle, path));
}

CuResult cuLibraryLoadFromFile(void **handle, const char *path, CU_LIBRARY_OPTIONS)
{
    Module *module = module_new(path ?: "", CALLER);
    const void *image = NULL;
    return module_swap_file(module, path, &image, more_count > 0)
               ?: loaded(module, handle,
                         image ? real.cuLibraryLoadData(handle, image, options, values, count, more,
                                                        more_values, more_count)
                               : real.cuLibraryLoadFromFile(handle, path, options, values, count, more,
                                                            more_values, more_count));
}

/* CUDA 11's runtime loads through a private table of the driver's, for one. */
static const Module *module_find(void *handle, const void *caller)
{
    static const ShimSwap unseen = {.result = SWAP_IMPOSSIBLE,
                                    .why = "its code was loaded in a way that archproof cannot follow"};
    Module *module = table_find(&modules, handle);
    if (!module) {
        module = module_new(file_at(caller), caller);
        module->swap = AS_OTHER_GPU && module->origin == ORIGIN_OWN ? &unseen : NULL;
        table_set(&modules, handle, module);
    }
    return module;
}

static Kernel *kernel_add(void *function, const Module *module, const char *name, bool in_library)
{
    Kernel *kernel = table_find(&kernels, function);
    if (kernel && kernel->module == module && strcmp(kernel->name, name) == 0)
        return kernel;
    kernel = shim_keep(sizeof *kernel);
    kernel->name = shim_keep_text(name);
    kernel->module = module;
    kernel->in_library = in_library ? function : NULL;
    if (module->swap)
        kernel->figures = swap_kernel(module->swap, name);
    kernel->measured = kernel->figures.registers != 0;
    table_set(&kernels, function, kernel);
    return kernel;
}

Kernel *kernel_find(void *function, const void *caller)
{
    return table_find(&kernels, function)
               ?: kernel_add(function, module_find(NULL, caller), "(unnamed)", false);
}

void kernel_joins_graph(Kernel *kernel, void *handle)
{
    void *function;
    if (handle && kernel->in_library == handle && !real.cuKernelGetFunction(&function, handle))
        table_set(&kernels, function, kernel);
}

int kernel_real_figure(void *function, int attribute)
{
    int value = 0;
    if (real.cuFuncGetAttribute(&value, attribute, function))
        real.cuKernelGetAttribute(&value, attribute, function, 0);
    return value;
}

bool kernel_is_pretended(Kernel *kernel, void *function)
{
    if (!module_is_swapped(kernel->module, kernel, false))
        return false;
    /* Without the other GPU's cubin, the running one's figures stand in. */
    if (!kernel->measured) {
        ShimKernel figures = swap_kernel(kernel->module->swap, kernel->name);
        figures.shared = kernel_real_figure(function, FUNCTION_SHARED);
        figures.threads = kernel_real_figure(function, FUNCTION_THREADS);
        figures.registers = kernel_real_figure(function, FUNCTION_REGISTERS);
        shim_copy_once(&kernel->measured, &kernel->figures, &figures, sizeof figures);
    }
    return true;
}

static CuResult got_kernel(CuResult result, void **function, const Module *module, const char *name,
                           bool in_library)
{
    if (!result)
        kernel_add(*function, module, name, in_library);
    return module_answer(module, result);
}

CuResult cuLibraryGetKernel(void **function, void *handle, const char *name)
{
    return got_kernel(real.cuLibraryGetKernel(function, handle, name), function, module_find(handle, CALLER),
                      name, true);
}

CuResult cuModuleGetFunction(void **function, void *handle, const char *name)
{
    return got_kernel(real.cuModuleGetFunction(function, handle, name), function, module_find(handle, CALLER),
                      name, false);
}

CuResult cuKernelGetFunction(void **function, void *kernel)
{
    Kernel *known = kernel_find(kernel, CALLER);
    CuResult result = real.cuKernelGetFunction(function, kernel);
    if (!result)
        table_set(&kernels, *function, known);
    return module_answer(known->module, result);
}

CuResult cuLibraryGetModule(void **module, void *library)
{
    return loaded((Module *)module_find(library, CALLER), module, real.cuLibraryGetModule(module, library));
}

CuResult cuLibraryGetGlobal(uint64_t *address, size_t *size, void *handle, const char *name)
{
    const Module *module = module_find(handle, CALLER);
    return module_refusal(module)
               ?: module_answer(module, real.cuLibraryGetGlobal(address, size, handle, name));
}

CuResult cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *handle, const char *name)
{
    const Module *module = module_find(handle, CALLER);
    return module_refusal(module)
               ?: module_answer(module, real.cuModuleGetGlobal_v2(address, size, handle, name));
}

/* The driver leaves the rest of a list that is too long as it was. */
static CuResult enumerate(__typeof__(cuLibraryEnumerateKernels) *list, __typeof__(real.cuFuncGetName) name_of,
                          void **functions, unsigned count, void *handle, const Module *module)
{
    if (functions)
        memset(functions, 0, count * sizeof *functions);
    CuResult result = list(functions, count, handle);
    const char *name;
    for (unsigned i = 0; !result && i < count; i++)
        if (functions && functions[i] && !name_of(&name, functions[i]))
            kernel_add(functions[i], module, name, list == real.cuLibraryEnumerateKernels);
    return module_answer(module, result);
}

CuResult cuLibraryEnumerateKernels(void **functions, unsigned count, void *handle)
{
    return enumerate(real.cuLibraryEnumerateKernels, real.cuKernelGetName, functions, count, handle,
                     module_find(handle, CALLER));
}

CuResult cuModuleEnumerateFunctions(void **functions, unsigned count, void *handle)
{
    return enumerate(real.cuModuleEnumerateFunctions, real.cuFuncGetName, functions, count, handle,
                     module_find(handle, CALLER));
}
