// The one-instruction warp reductions of Ampere: each warp's sum and minimum.
// needs: arch>=80
#include <archproof.cuh>

constexpr int warps = 96;

__global__ void reduce_warps(const int *values, int *sums, int *minima)
{
    const int value = values[blockIdx.x * 32 + threadIdx.x];
    const int sum = __reduce_add_sync(~0u, value), minimum = __reduce_min_sync(~0u, value);
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = sum;
        minima[blockIdx.x] = minimum;
    }
}

struct Redux : archproof::Kernel {
    Buffer<int> values = random<int>(32 * warps, -1e7, 1e7);
    Buffer<int> sums = output<int>(warps), minima = output<int>(warps);

    void launch() override
    {
        reduce_warps<<<warps, 32, 0, stream>>>(values, sums, minima);
    }

    void check() override
    {
        for (int warp = 0; warp < warps; warp++) {
            int sum = 0, minimum = INT32_MAX;
            for (int i = 32 * warp; i < 32 * (warp + 1); i++) {
                sum += values[i];
                minimum = values[i] < minimum ? values[i] : minimum;
            }
            expect(sums, warp, sum);
            expect(minima, warp, minimum);
        }
    }
};

ARCHPROOF_KERNEL(Redux)
