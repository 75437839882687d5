// thrust::reduce on a stream, with its temporary storage supplied so that the time is not cudaMalloc's.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <thrust/reduce.h>
#include <thrust/system/cuda/execution_policy.h>

// Lends the same block to every call.
struct Lender {
    using value_type = char;
    archproof::Buffer<char> block;

    char *allocate(size_t bytes)
    {
        if (bytes > block.size())
            throw std::bad_alloc();
        return block;
    }

    void deallocate(char *, size_t)
    {
    }
};

struct Reduce : archproof::Kernel {
    const int count = size(20011, 1 << 27);
    Buffer<unsigned> values = random<unsigned>(count), total = output<unsigned>(1);
    Lender lender = {scratch(1 << 20)};

    Reduce()
    {
        work.bytes = 4.0 * count;
        work.synchronises = true;
    }

    void launch() override
    {
        const unsigned *first = values;
        const unsigned sum = thrust::reduce(thrust::cuda::par(lender).on(stream), first, first + count, 0u);
        must(cudaMemcpyAsync(total, &sum, sizeof sum, cudaMemcpyHostToDevice, stream));
    }

    void check() override
    {
        uint64_t exact = 0;
        for (int i = 0; i < count; i++)
            exact += values[i];
        expect(total, 0, exact & UINT32_MAX);
    }
};

ARCHPROOF_KERNEL(Reduce)
