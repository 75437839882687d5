// Every way to load code, and to get a kernel from it.
#include <dlfcn.h>
#include <initializer_list>
#include <sys/stat.h>

#include "scenes.h"

// Prints the arch of the PTX that the driver's code was made from.
static void use_module(CUresult result, CUmodule *module)
{
    CUfunction function;
    if (result || cuModuleGetFunction(&function, *module, "plain"))
        return;
    printf("from %d ", standin_ptx_arch(*module));
    launch(function);
}

static void use_library(CUresult result, CUlibrary *loaded)
{
    CUmodule module;
    use_module(result ? result : cuLibraryGetModule(&module, *loaded), &module);
}

SCENE(loads)
{
    CUmodule module;
    CUlibrary loaded;
    CUjit_option options[1] = {CU_JIT_LOG_VERBOSE};
    CUlibraryOption more[2] = {CU_LIBRARY_BINARY_IS_PRESERVED, CU_LIBRARY_BINARY_IS_PRESERVED};
    void *values[3] = {};
    use_module(CALL(cuModuleLoad, &module, word), &module);
    use_module(CALL(cuModuleLoadData, &module, image(word)), &module);
    use_module(CALL(cuModuleLoadDataEx, &module, image(word), 1, options, values), &module);
    use_library(CALL(cuLibraryLoadData, &loaded, image(word), options, values, 1, more, values + 1, 2),
                &loaded);
    use_library(CALL(cuLibraryLoadFromFile, &loaded, word, options, values, 1, more, values + 1, 2), &loaded);
    if (strstr(word, ".fatbin"))
        use_module(CALL(cuModuleLoadFatBinary, &module, image(word)), &module);
}

SCENE(bad_loads)
{
    CUmodule module;
    CUlibrary loaded;
    CUfunction function;
    CALL(cuModuleLoad, &module, "absent");
    CALL(cuModuleLoad, &module, nullptr);
    CALL(cuLibraryLoadFromFile, &loaded, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0);
    CALL(cuModuleLoadData, &module, nullptr);
    CALL(cuModuleLoadData, &module, "no code");
    cuModuleLoad(&module, "both.fatbin");
    CALL(cuModuleGetFunction, &function, module, "absent");
}

// What the real GPU makes of code that could not be swapped says nothing of the other's.
SCENE(name_missing)
{
    CUmodule module;
    CUfunction function;
    cuModuleLoad(&module, word);
    CALL(cuModuleGetFunction, &function, module, "absent");
}

// A failure of code that reads the real GPU's multiprocessor numbers may be the pretence's doing.
SCENE(sm_id)
{
    CUmodule module;
    cuModuleLoadData(&module, ".version 6.3\n.target sm_75\n.address_size 64\n"
                              ".entry plain() { .reg .u32 id; mov.u32 id, %smid; }\n");
    use_module(CUDA_SUCCESS, &module);
}

// As the runtime passes the relocatable code that the driver is to link.
SCENE(relocatable)
{
    static const struct {
        unsigned magic = 0xBA55ED50;
        unsigned short version = 1, header_size = 16;
        unsigned long long size = 0;
    } empty;
    const void *inputs[] = {image(word), nullptr};
    struct {
        int magic, version;
        const void *fatbin, *inputs;
    } wrapper = {0x466243b1, 2, &empty, inputs};
    CUlibrary loaded = library(&wrapper);
    use_library(loaded ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN, &loaded);
}

// Each way leads to `hungry`, whose registers are known only by its name.
SCENE(handles)
{
    CUmodule module;
    CUkernel kernels[3];
    CUfunction functions[3];
    auto fresh = [] { return library(image("both.fatbin")); };
    auto crowd = [](const void *function) { printf("-> %d ", launch((CUfunction)function, 1024)); };
    auto second_is_hungry = [&] {
        const char *name = "";
        cuFuncGetName(&name, functions[1]) && cuKernelGetName(&name, kernels[1]);
        return strcmp(name, "hungry") == 0;
    };
    CALL(cuLibraryGetKernel, kernels, fresh(), "hungry");
    crowd(kernels[0]);
    CALL(cuKernelGetFunction, functions, kernels[0]);
    crowd(functions[0]);
    CALL(cuLibraryGetModule, &module, fresh());
    CALL(cuModuleGetFunction, functions, module, "hungry");
    crowd(functions[0]);
    functions[1] = nullptr;
    CALL(cuLibraryEnumerateKernels, kernels, 3, fresh());
    crowd(kernels[second_is_hungry()]);
    cuLibraryGetModule(&module, fresh());
    CALL(cuModuleEnumerateFunctions, functions, 3, module);
    crowd(functions[second_is_hungry()]);
    CALL(cuModuleEnumerateFunctions, nullptr, 3, module);
}

// The runtime loads an image once, so each later use must be told if the GPU has no code in it.
SCENE(uses)
{
    CUlibrary loaded = library(wrapped(image(word)));
    CUmodule module = nullptr;
    CUkernel found = nullptr;
    CUdeviceptr address;
    size_t size;
    int number;
    cuLibraryGetModule(&module, loaded);
    cuLibraryGetKernel(&found, loaded, "plain");
    CUfunction plain = (CUfunction)found;
    CALL(cuLibraryGetGlobal, &address, &size, loaded, "variable");
    CALL(cuModuleGetGlobal_v2, &address, &size, module, "variable");
    say(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_NUM_REGS, plain));
    say(cuFuncSetAttribute(plain, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 64));
    say(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, plain, 32, 0));
    say(cuOccupancyMaxPotentialBlockSize(&number, &number, plain, nullptr, 0, 0));
    say(cuOccupancyAvailableDynamicSMemPerBlock(&size, plain, 1, 32));
    CALL(cuLaunchKernel, plain, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr);
}

// As CUDA 11's runtime does, through a private table.
SCENE(unseen_load)
{
    Dl_info driver;
    dladdr((void *)standin_forget_calls, &driver);
    auto load =
        (decltype(&cuModuleLoad))dlsym(dlopen(driver.dli_fname, RTLD_NOW | RTLD_NOLOAD), "cuModuleLoad");
    CUmodule module;
    use_module(load(&module, "both.fatbin"), &module);
}

// Links a file for the GPU that it is told of, from memory and by its name. The second result is saved first.
SCENE(link)
{
    int major, minor;
    cuDeviceComputeCapability(&major, &minor, 0);
    CUjit_option option = CU_JIT_TARGET;
    void *value = (void *)(intptr_t)(major * 10 + minor), *code;
    CUjitInputType kind = strstr(word, ".ptx") ? CU_JIT_INPUT_PTX
                          : strstr(word, ".a") ? CU_JIT_INPUT_LIBRARY
                                               : CU_JIT_INPUT_FATBINARY;
    struct stat status;
    stat(word, &status);
    for (bool saved : {false, true}) {
        CUlinkState state;
        CUmodule module;
        size_t size;
        CALL(cuLinkCreate_v2, 1, &option, &value, &state);
        if ((saved ? CALL(cuLinkAddFile_v2, state, kind, word, 0, nullptr, nullptr)
                   : CALL(cuLinkAddData_v2, state, kind, (void *)image(word), status.st_size, word, 0,
                          nullptr, nullptr)) ||
            CALL(cuLinkComplete, state, &code, &size))
            continue;
        FILE *file = fopen("linked", "w");
        fwrite(code, 1, size, file);
        fclose(file);
        use_module(saved ? cuModuleLoad(&module, "linked") : cuModuleLoadData(&module, code), &module);
    }
}
