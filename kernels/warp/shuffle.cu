// Warp shuffles: a running sum across each warp, without shared memory.
#include <archproof.cuh>

constexpr int warps = 64;

__global__ void scan_warps(const int *values, int *sums)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = i % 32;
    int sum = values[i];
    for (int distance = 1; distance < 32; distance *= 2) {
        const int earlier = __shfl_up_sync(~0u, sum, distance);
        if (lane >= distance)
            sum += earlier;
    }
    sums[i] = sum;
}

struct Shuffle : archproof::Kernel {
    Buffer<int> values = random<int>(32 * warps, -1e6, 1e6);
    Buffer<int> sums = output<int>(32 * warps);

    void launch() override
    {
        scan_warps<<<warps / 8, 256, 0, stream>>>(values, sums);
    }

    void check() override
    {
        for (int i = 0, sum = 0; i < 32 * warps; i++) {
            sum = values[i] + (i % 32 ? sum : 0);
            expect(sums, i, sum);
        }
    }
};

ARCHPROOF_KERNEL(Shuffle)
