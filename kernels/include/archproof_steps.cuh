// Private to archproof.cuh: the worker's side of a Kernel, with a function for each step of archproof_abi.h.
#ifndef ARCHPROOF_STEPS_CUH
#define ARCHPROOF_STEPS_CUH

#ifdef __CUDA_ARCH__
#define ARCHPROOF_DETAIL_ARCH __CUDA_ARCH__
#else
#define ARCHPROOF_DETAIL_ARCH 0
#endif

namespace archproof
{
namespace detail
{
struct Steps {
    static void wait(const char *place)
    {
        must(cudaGetLastError(), place);
        must(cudaDeviceSynchronize(), place);
    }

    static void probe(void (*kernel)(), const void *arch)
    {
        const cudaError_t error = cudaLaunchKernel(reinterpret_cast<const void *>(kernel), 1, 1, nullptr, 0,
                                                   static_cast<cudaStream_t>(call()->stream));
        // Relocatable code with no image for this GPU links to nothing, and the runtime then misses the name.
        if (error == cudaErrorSymbolNotFound)
            must(cudaErrorNoKernelImageForDevice, "linking the image");
        must(error, "loading the image");
        wait("the probe");
        must(cudaMemcpyFromSymbol(&call()->arch, arch, sizeof call()->arch), "the probe");
    }

    static void set_up(Kernel *(*make)())
    {
        call()->state = nullptr;
        call()->libraries[0] = '\0';
        Kernel *kernel = make();
        call()->state = kernel;
        call()->bytes = kernel->work.bytes;
        call()->flops = kernel->work.flops;
        call()->items = kernel->work.items;
        call()->traits = (kernel->work.synchronises ? ARCHPROOF_SYNCHRONISES : 0) |
                         (kernel->work.in_library ? ARCHPROOF_LIBRARY_WORK : 0);
        wait("the set-up");
    }

    static void reset(Kernel &kernel)
    {
        for (Memory *out = kernel.outputs_; out; out = out->next_output) {
            const size_t bytes = out->count * out->width;
            if (out->source)
                must(
                    cudaMemcpyAsync(out->device, out->source, bytes, cudaMemcpyDeviceToDevice, kernel.stream),
                    "the reset");
            else if (out->fill == 0 || !kernel.large) // poison serves only the check
                must(cudaMemsetAsync(out->device, out->fill, bytes, kernel.stream), "the reset");
        }
        kernel.spoiled_ = nullptr;
        kernel.reset();
        must(cudaGetLastError(), "the reset");
        if (!kernel.large) // a launch on some other stream must not race with this
            wait("the reset");
    }

    static void download(Memory &out)
    {
        if (!out.host) {
            out.host = static_cast<char *>(zeroed_on_host(out.count, out.width));
            out.seen = static_cast<bool *>(zeroed_on_host(out.count, sizeof(bool)));
        }
        memset(out.seen, 0, out.count * sizeof(bool));
        must(cudaMemcpy(out.host, out.device, out.count * out.width, cudaMemcpyDeviceToHost),
             "reading an output");
    }

    static void check(Kernel &kernel)
    {
        wait("the kernel");
        for (Memory *out = kernel.outputs_; out; out = out->next_output)
            download(*out);
        kernel.compared_ = false;
        kernel.check();
        if (!kernel.compared_ || !kernel.outputs_)
            stop(ARCHPROOF_WRONG, "the check compared no output; declare one and call expect()");
        for (Memory *out = kernel.outputs_; out; out = out->next_output)
            for (size_t i = 0; i < out->count; i++)
                if (!out->seen[i])
                    stop(ARCHPROOF_WRONG, "the check never looks at element %zu of output %d", i,
                         out->number);
    }

    // Flips a bit of the middle element: the top of a float's exponent, or nearly the top of an integer.
    static void flip(Memory &out)
    {
        char *place = out.device + (out.count / 2 + 1) * out.width - 1, byte = 0;
        must(cudaMemcpy(&byte, place, 1, cudaMemcpyDeviceToHost), "spoiling an output");
        byte ^= 0x40;
        must(cudaMemcpy(place, &byte, 1, cudaMemcpyHostToDevice), "spoiling an output");
    }

    static void spoil(Kernel &kernel)
    {
        wait("the kernel");
        Memory *last = kernel.spoiled_;
        if (last)
            flip(*last);
        kernel.spoiled_ = last && last->next_output ? last->next_output : kernel.outputs_;
        if (kernel.spoiled_)
            flip(*kernel.spoiled_);
    }

    static void finish()
    {
        Kernel *kernel = static_cast<Kernel *>(call()->state);
        call()->state = nullptr;
        delete kernel;
    }

    static Kernel &ready()
    {
        if (!call()->state)
            stop(ARCHPROOF_WRONG, "the kernel is not set up");
        return *static_cast<Kernel *>(call()->state);
    }

    static void take(int step, Kernel *(*make)(), void (*probe_kernel)(), const void *arch)
    {
        switch (step) {
        case ARCHPROOF_PROBE:
            return probe(probe_kernel, arch);
        case ARCHPROOF_SET_UP:
            return set_up(make);
        case ARCHPROOF_RESET:
            return reset(ready());
        case ARCHPROOF_LAUNCH:
            ready().launch();
            return must(cudaGetLastError(), "the launch");
        case ARCHPROOF_CHECK:
            return check(ready());
        case ARCHPROOF_SPOIL:
            return spoil(ready());
        case ARCHPROOF_FINISH:
            return finish();
        default:
            stop(ARCHPROOF_UNKNOWN_STEP, "step %d is newer than this kernel's header", step);
        }
    }

    static int enter(int step, ArchproofCall *current, Kernel *(*make)(), void (*probe_kernel)(),
                     const void *arch)
    {
        call() = current;
        current->cuda_error = 0;
        current->message[0] = '\0';
        cudaGetLastError(); // kernels share a runtime, which remembers the last one's error
        try {
            take(step, make, probe_kernel, arch);
            return ARCHPROOF_OK;
        } catch (const Stop &stopped) {
            return stopped.status;
        } catch (const std::exception &exception) {
            snprintf(current->message, sizeof current->message, "%s", exception.what());
        } catch (...) {
            snprintf(current->message, sizeof current->message, "an exception was thrown");
        }
        current->cuda_error = cudaDeviceSynchronize(); // Thrust reports a crashed kernel by throwing
        return current->cuda_error ? ARCHPROOF_CUDA_ERROR : ARCHPROOF_WRONG;
    }
};
} // namespace detail
} // namespace archproof

#endif
