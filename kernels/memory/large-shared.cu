// More than 48 KiB of shared memory, which a kernel has to ask for: a table as big as the GPU allows.
#include <archproof.cuh>

constexpr int threads = 1024;

__global__ void look_up(const unsigned *keys, unsigned *found, unsigned entries)
{
    extern __shared__ unsigned squares[];
    for (unsigned entry = threadIdx.x; entry < entries; entry += threads)
        squares[entry] = entry * entry;
    __syncthreads();
    found[threadIdx.x] = squares[keys[threadIdx.x]];
}

struct LargeShared : archproof::Kernel {
    const int bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin), entries = bytes / 4;
    Buffer<unsigned> keys = random<unsigned>(threads, 0, entries - 1), found = output<unsigned>(threads);

    LargeShared()
    {
        if (bytes <= 48 * 1024)
            skip("this GPU gives a block no more than 48 KiB of shared memory");
        must(cudaFuncSetAttribute(look_up, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    }

    void launch() override
    {
        look_up<<<1, threads, bytes, stream>>>(keys, found, entries);
    }

    void check() override
    {
        for (int i = 0; i < threads; i++)
            expect(found, i, keys[i] * keys[i]);
    }
};

ARCHPROOF_KERNEL(LargeShared)
