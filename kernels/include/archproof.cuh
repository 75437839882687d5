// Lets archproof check and time a kernel. Derive from archproof::Kernel: the constructor sets up, launch()
// queues the work on `stream`, and check() compares the outputs with a reference computed on the host. Then
// name the class in ARCHPROOF_KERNEL, in one file of the unit.
//
// This is parsed once for every arch, so it includes next to nothing that nvcc does not include itself, and
// no CCCL header: that is what lets one build serve every CUB version.
#ifndef ARCHPROOF_CUH
#define ARCHPROOF_CUH

#include "archproof_detail.cuh"

namespace archproof
{
class Kernel;

// An array on the device, which the Kernel owns. It converts to its device pointer.
template <class T> class Buffer
{
  public:
    Buffer() = default;

    size_t size() const
    {
        return memory->count;
    }

    // The device pointer, where a template must deduce its type or where another type is wanted.
    template <class As = T> As *device() const
    {
        return reinterpret_cast<As *>(memory->device);
    }

    operator T *() const
    {
        return device();
    }

    // In check(): an input as it was made, or an output as the launch left it.
    template <class Index> T operator[](Index index) const
    {
        const size_t i = size_t(index);
        if (!memory->host)
            detail::stop(ARCHPROOF_WRONG, "only inputs and outputs can be read, and only in check()");
        if (i >= size())
            detail::stop(ARCHPROOF_WRONG, "the check reads element %zu of a buffer of %zu", i, size());
        if (memory->seen)
            memory->seen[i] = true;
        return reinterpret_cast<const T *>(memory->host)[i];
    }

  private:
    friend class Kernel;
    detail::Memory *memory = nullptr;

    explicit Buffer(detail::Memory *owned) : memory(owned)
    {
    }
};

class Kernel
{
  public:
    Kernel() = default;
    Kernel(const Kernel &) = delete;
    Kernel &operator=(const Kernel &) = delete;

    virtual ~Kernel()
    {
        while (detail::Owned *first = owned_) {
            owned_ = first->next;
            delete first;
        }
    }

    virtual void launch() = 0;

    // Must look at every element of every output.
    virtual void check() = 0;

    // Queues whatever else a launch needs restored; the outputs are already seen to. Not timed.
    virtual void reset()
    {
    }

  protected:
    template <class T> using Buffer = archproof::Buffer<T>;

    const cudaStream_t stream = static_cast<cudaStream_t>(detail::call()->stream);

    // True when set up for timing, in which case check() is not called.
    const bool large = detail::call()->large != 0;

    // Of one launch. A kernel that sets no amount is not timed.
    struct {
        double bytes = 0, flops = 0, items = 0;
        bool synchronises = false; // launch() waits for the device
        bool in_library = false;   // launch() runs only a library's code, so the target does not matter
    } work;

    template <class A, class B> typename std::common_type<A, B>::type size(A for_checking, B for_timing) const
    {
        return large ? for_timing : for_checking;
    }

    static unsigned blocks(size_t threads, unsigned per_block = 256)
    {
        return unsigned((threads + per_block - 1) / per_block);
    }

    static int attribute(cudaDeviceAttr which)
    {
        int device = 0, value = 0;
        detail::must(cudaGetDevice(&device), "finding the device");
        detail::must(cudaDeviceGetAttribute(&value, which, device), "reading a device attribute");
        return value;
    }

    // An input whose element i is make(i), computed on the host.
    template <class T, class Make> Buffer<T> input(size_t count, Make make)
    {
        detail::Memory *memory = allocate(count, sizeof(T));
        memory->host = static_cast<char *>(detail::zeroed_on_host(count, sizeof(T)));
        for (size_t i = 0; i < count; i++)
            reinterpret_cast<T *>(memory->host)[i] = T(make(i));
        detail::must(
            cudaMemcpyAsync(memory->device, memory->host, count * sizeof(T), cudaMemcpyHostToDevice, stream),
            "copying an input");
        return Buffer<T>(memory);
    }

    // An input from `low` to `high` inclusive, the same in every run. With a `step`, which is 1 for integers
    // unless given, the values are that far apart: sums of those can be exact in any order.
    template <class T>
    Buffer<T> random(size_t count, double low, double high, double step = std::is_integral<T>::value)
    {
        if (!(low <= high && step >= 0))
            detail::stop(ARCHPROOF_WRONG, "random() has no values from %g to %g by %g", low, high, step);
        const double fine = 9007199254740992.0;
        const double choices = step > 0 ? floor((high - low) / step) + 1 : fine;
        return generate<T>(count,
                           detail::Uniform{{++seed_}, low, step > 0 ? step : (high - low) / fine, choices});
    }

    // An input of integers with every bit random.
    template <class T> Buffer<T> random(size_t count)
    {
        static_assert(std::is_integral<T>::value, "give random() a range for this type");
        return generate<T>(count, detail::Bits{++seed_});
    }

    // An output that the launch must write in full. It starts as NaN, or as an unlikely integer.
    template <class T> Buffer<T> output(size_t count)
    {
        return Buffer<T>(add_output(count, sizeof(T), std::is_integral<T>::value ? 0xa5 : 0xff));
    }

    // An output that starts each launch as zeros.
    template <class T> Buffer<T> zeros(size_t count)
    {
        return Buffer<T>(add_output(count, sizeof(T), 0));
    }

    // An output that starts each launch as a copy of `source`, for work done in place.
    template <class T> Buffer<T> copy_of(Buffer<T> source)
    {
        detail::Memory *memory = add_output(source.size(), sizeof(T), 0);
        memory->source = source.memory->device;
        return Buffer<T>(memory);
    }

    // Device memory that is neither set nor checked.
    template <class T = char> Buffer<T> scratch(size_t count)
    {
        return Buffer<T>(allocate(count ? count : 1, sizeof(T)));
    }

    // Zeros on the host, for working out a reference.
    template <class T> T *host_array(size_t count)
    {
        return static_cast<T *>(own(detail::zeroed_on_host(count, sizeof(T)), free));
    }

    // Calls destroy(handle) at the end, even if the set-up goes on to fail.
    template <class Handle, class Destroy> Handle own(Handle handle, Destroy destroy)
    {
        keep(new detail::OwnedHandle<Handle, Destroy>(handle, destroy));
        return handle;
    }

    // Records a loaded library's version: library("cublas", cublasGetProperty).
    template <class Status>
    static void library(const char *name, Status (*get_property)(libraryPropertyType, int *),
                        int line = __builtin_LINE())
    {
        int version[3] = {};
        must(get_property(MAJOR_VERSION, &version[0]), line);
        must(get_property(MINOR_VERSION, &version[1]), line);
        must(get_property(PATCH_LEVEL, &version[2]), line);
        char *list = detail::call()->libraries;
        const size_t used = strlen(list);
        snprintf(list + used, sizeof detail::call()->libraries - used, "%s%s %d.%d.%d", used ? ", " : "",
                 name, version[0], version[1], version[2]);
    }

    static void must(cudaError_t error, int line = __builtin_LINE())
    {
        if (error == cudaSuccess)
            return;
        char place[32];
        snprintf(place, sizeof place, "line %d", line);
        detail::must(error, place);
    }

    // For any library whose status is 0 on success.
    template <class Status> static void must(Status status, int line = __builtin_LINE())
    {
        static_assert(!std::is_same<Status, bool>::value,
                      "must() takes a status; use expect() for a condition");
        if (int(status) == 0)
            return;
        if (status == detail::out_of_memory<Status>(nullptr))
            must(cudaErrorMemoryAllocation, line);
        detail::stop(ARCHPROOF_WRONG, "line %d: the call failed with status %d", line, int(status));
    }

    // This GPU or host cannot run the kernel. The cell stays `built`.
    [[noreturn]] static void skip(const char *reason)
    {
        detail::stop(ARCHPROOF_SKIPPED, "%s", reason);
    }

    // The tolerance is absolute. NaN never passes. A long double holds any 64-bit integer exactly.
    template <class T> void expect(Buffer<T> buffer, size_t index, long double wanted, double tolerance = 0)
    {
        const long double got = detail::Plain<T>(buffer[index]);
        const int digits = std::is_integral<T>::value ? 20 : sizeof(T) > 4 ? 17 : 9;
        compared_ = true;
        if (got != wanted && !(got - wanted <= tolerance && wanted - got <= tolerance))
            detail::stop(ARCHPROOF_WRONG, "element %zu of output %d is %.*Lg, not %.*Lg (tolerance %g)",
                         index, buffer.memory->number, digits, got, digits, wanted, tolerance);
    }

    // For outputs that have more than one right value: expect(out[i] <= out[i + 1], "the keys ascend").
    void expect(bool holds, const char *claim)
    {
        compared_ = true;
        if (!holds)
            detail::stop(ARCHPROOF_WRONG, "it is not true that %s", claim);
    }

  private:
    friend struct detail::Steps;
    detail::Owned *owned_ = nullptr;
    detail::Memory *outputs_ = nullptr, *spoiled_ = nullptr;
    uint64_t seed_ = 0;
    bool compared_ = false;

    void keep(detail::Owned *owned)
    {
        owned->next = owned_;
        owned_ = owned;
    }

    detail::Memory *allocate(size_t count, size_t width)
    {
        detail::Memory *memory = new detail::Memory;
        keep(memory);
        memory->count = count;
        memory->width = width;
        if (count == 0 || count > SIZE_MAX / width)
            detail::stop(ARCHPROOF_WRONG, "a buffer cannot have %zu elements", count);
        detail::must(cudaMalloc(reinterpret_cast<void **>(&memory->device), count * width),
                     "allocating a buffer");
        return memory;
    }

    detail::Memory *add_output(size_t count, size_t width, int fill)
    {
        detail::Memory *memory = allocate(count, width);
        memory->fill = fill;
        memory->number = outputs_ ? outputs_->number + 1 : 1;
        memory->next_output = outputs_;
        return outputs_ = memory;
    }

    // What is checked is made on the host, so that the reference owes nothing to the code under test.
    template <class T, class Generator> Buffer<T> generate(size_t count, Generator generator)
    {
        if (!large)
            return input<T>(count, [=](size_t i) { return detail::Plain<T>(generator(i)); });
        const Buffer<T> buffer(allocate(count, sizeof(T)));
        detail::archproof_fill<<<blocks(count), 256, 0, stream>>>(buffer.device(), count, generator);
        return buffer;
    }
};
} // namespace archproof

#include "archproof_steps.cuh"

// Defines the entry point, and the kernel that reports which image was loaded. Use it outside any namespace.
#define ARCHPROOF_KERNEL(...)                                                                                \
    __device__ int32_t archproof_arch;                                                                       \
    __global__ void archproof_probe()                                                                        \
    {                                                                                                        \
        archproof_arch = ARCHPROOF_DETAIL_ARCH;                                                              \
    }                                                                                                        \
    extern "C" __attribute__((visibility("default"))) int archproof_entry(int step, ArchproofCall *call)     \
    {                                                                                                        \
        return archproof::detail::Steps::enter(                                                              \
            step, call, []() -> archproof::Kernel * { return new __VA_ARGS__(); }, archproof_probe,          \
            &archproof_arch);                                                                                \
    }

#endif
