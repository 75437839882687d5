// atomicAdd on 32-bit integers: many threads add into a few bins.
#include <archproof.cuh>

constexpr int bins = 1021;

__global__ void add_to_bins(const int *values, int count, int *sums)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(&sums[i % bins], values[i]);
}

struct AddInt32 : archproof::Kernel {
    const int count = size(5000, 1 << 23);
    Buffer<int> values = random<int>(count, -100000, 100000);
    Buffer<int> sums = zeros<int>(bins);

    AddInt32()
    {
        work.items = count;
    }

    void launch() override
    {
        add_to_bins<<<blocks(count), 256, 0, stream>>>(values, count, sums);
    }

    void check() override
    {
        for (int bin = 0; bin < bins; bin++) {
            int sum = 0;
            for (int i = bin; i < count; i += bins)
                sum += values[i];
            expect(sums, bin, sum);
        }
    }
};

ARCHPROOF_KERNEL(AddInt32)
