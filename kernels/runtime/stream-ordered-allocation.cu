// cudaMallocAsync and cudaFreeAsync: a temporary array that lives between two kernels, with no wait.
#include <archproof.cuh>

constexpr int count = 1024;

__global__ void add_mirror(const int *in, int *out, int weight)
{
    out[threadIdx.x] = in[threadIdx.x] + weight * in[count - 1 - threadIdx.x];
}

struct StreamOrderedAllocation : archproof::Kernel {
    Buffer<int> in = random<int>(count, -1e6, 1e6), out = output<int>(count);

    StreamOrderedAllocation()
    {
        if (!attribute(cudaDevAttrMemoryPoolsSupported))
            skip("this GPU has no memory pools");
    }

    void launch() override
    {
        int *between = nullptr;
        must(cudaMallocAsync(&between, count * sizeof(int), stream));
        add_mirror<<<1, count, 0, stream>>>(in, between, 2);
        add_mirror<<<1, count, 0, stream>>>(between, out, 3);
        must(cudaFreeAsync(between, stream));
    }

    void check() override
    {
        for (int i = 0; i < count; i++)
            expect(out, i, 7 * in[i] + 5 * in[count - 1 - i]);
    }
};

ARCHPROOF_KERNEL(StreamOrderedAllocation)
