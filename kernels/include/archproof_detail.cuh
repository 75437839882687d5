// Private to archproof.cuh: errors, ownership and random inputs.
#ifndef ARCHPROOF_DETAIL_CUH
#define ARCHPROOF_DETAIL_CUH

#include <cuda_runtime.h>
#include <exception>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <type_traits>

#include "archproof_abi.h"

namespace archproof
{
namespace detail
{
// Ends the current step. The message is already in the call.
struct Stop {
    ArchproofStatus status;
};

// Hidden, or every loaded copy would share one variable and none could be unloaded.
__attribute__((visibility("hidden"))) inline ArchproofCall *&call()
{
    static ArchproofCall *current;
    return current;
}

[[noreturn]] __attribute__((format(printf, 2, 3))) inline void stop(ArchproofStatus status,
                                                                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call()->message, sizeof call()->message, format, arguments);
    va_end(arguments);
    throw Stop{status};
}

inline void must(cudaError_t error, const char *place)
{
    if (error == cudaSuccess)
        return;
    call()->cuda_error = error;
    stop(ARCHPROOF_CUDA_ERROR, "%s: %s (%s)", place, cudaGetErrorString(error), cudaGetErrorName(error));
}

// The libraries' names for running out of device memory, which is no fault of the kernel.
template <class S> constexpr S out_of_memory(decltype(S::CUBLAS_STATUS_ALLOC_FAILED) *)
{
    return S::CUBLAS_STATUS_ALLOC_FAILED;
}

template <class S> constexpr S out_of_memory(decltype(S::CUFFT_ALLOC_FAILED) *)
{
    return S::CUFFT_ALLOC_FAILED;
}

template <class S> constexpr S out_of_memory(decltype(S::CUSOLVER_STATUS_ALLOC_FAILED) *)
{
    return S::CUSOLVER_STATUS_ALLOC_FAILED;
}

template <class S> constexpr S out_of_memory(...)
{
    return S();
}

// What FINISH releases, newest first.
struct Owned {
    Owned *next = nullptr;
    virtual ~Owned() = default;
};

template <class Handle, class Destroy> struct OwnedHandle : Owned {
    Handle handle;
    Destroy destroy;

    OwnedHandle(Handle owned, Destroy function) : handle(owned), destroy(function)
    {
    }

    ~OwnedHandle() override
    {
        destroy(handle);
    }
};

struct Memory : Owned {
    size_t count = 0, width = 0;
    char *device = nullptr, *host = nullptr;

    // The rest is for outputs only.
    Memory *next_output = nullptr;
    int number = 0;               // from 1, in the order of declaration
    const char *source = nullptr; // on the device: what each launch starts from, or else...
    int fill = 0;                 // ...the byte that it starts from
    bool *seen = nullptr;         // by the current check, for each element

    ~Memory() override
    {
        cudaFree(device);
        free(host);
        free(seen);
    }
};

inline void *zeroed_on_host(size_t count, size_t width)
{
    void *memory = calloc(count ? count : 1, width);
    if (!memory)
        stop(ARCHPROOF_WRONG, "no host memory for %zu elements of %zu bytes", count, width);
    return memory;
}

// Classes such as __half convert to and from float without ambiguity.
template <class T> using Plain = typename std::conditional<std::is_arithmetic<T>::value, T, float>::type;

// SplitMix64 of the index, so that any element can be made alone, on the host or the device.
struct Bits {
    uint64_t seed;

    __host__ __device__ uint64_t operator()(size_t index) const
    {
        uint64_t x = ((seed << 40) + index) * 0x9e3779b97f4a7c15u;
        x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
        x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
        return x ^ (x >> 31);
    }
};

struct Uniform {
    Bits bits;
    double low, step, choices;

    __host__ __device__ double operator()(size_t index) const
    {
        return low + step * double(uint64_t(double(bits(index) >> 11) / 9007199254740992.0 * choices));
    }
};

template <class T, class Generator> __global__ void archproof_fill(T *out, size_t count, Generator generator)
{
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = T(Plain<T>(generator(i)));
}

struct Steps;
} // namespace detail
} // namespace archproof

#endif
