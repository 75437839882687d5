// Takes kernels with known faults through the header's steps, and prints what each step said. With
// host-runtime.c, device memory is the host's.
#include <archproof.cuh>
#include <stdexcept>

extern "C" int pending_error, allocations;

enum LibraryStatus { LIBRARY_OK, CUFFT_ALLOC_FAILED = 2, LIBRARY_BROKEN = 7 };

static const char *fault;

static bool has(const char *name)
{
    return strcmp(fault, name) == 0;
}

static LibraryStatus get_property(libraryPropertyType which, int *value)
{
    *value = 10 + which;
    return LIBRARY_OK;
}

struct Faulty : archproof::Kernel {
    const int count = 9;
    Buffer<float> in = random<float>(count, -1, 1), halved = output<float>(count);
    Buffer<uint64_t> start = random<uint64_t>(count, 1e19, 1.1e19), stepped = copy_of(start);

    Faulty()
    {
        own(&allocations, [](int *counter) { --*counter; });
        allocations++;
        library("one", get_property);
        library("two", get_property);
        if (has("skip"))
            skip("not here");
        scratch(has("too-big") ? 1 << 30 : 1);
        must(has("library") ? LIBRARY_BROKEN : has("library-memory") ? CUFFT_ALLOC_FAILED : LIBRARY_OK);
        work.bytes = 72;
        work.synchronises = true;
    }

    void launch() override
    {
        if (has("throw"))
            throw std::runtime_error("thrown by the launch");
        if (has("launch"))
            pending_error = cudaErrorInvalidConfiguration;
        for (int i = 0; i < count - has("unwritten"); i++)
            halved.device()[i] = in.device()[i] / 2 + (has("inexact") ? 0.002f : 0.0005f);
        for (int i = 0; i < count; i++)
            stepped.device()[i] += has("off-by-one") ? 2 : 1;
    }

    void check() override
    {
        for (int i = 0; i < count - has("short-check") + has("long-check") && !has("no-check"); i++) {
            expect(halved, i, in[i] / 2, has("unwritten") ? INFINITY : 0.001);
            expect(stepped, i, start[i] + 1);
        }
        if (has("claim"))
            expect(false, "the claim holds");
    }
};

ARCHPROOF_KERNEL(Faulty)

// usage: header FAULT STEP...
int main(int argc, char **argv)
{
    ArchproofCall call = {};
    call.size = sizeof call;
    fault = argv[1];
    pending_error = cudaErrorInvalidValue; // left by some earlier kernel
    for (int i = 2; i < argc; i++)
        if (const int status = archproof_entry(atoi(argv[i]), &call))
            printf("step %s: status %d, error %d: %s\n", argv[i], status, call.cuda_error, call.message);
    printf("%g bytes, traits %u, %s, %d left\n", call.bytes, call.traits, call.libraries, allocations);
}
