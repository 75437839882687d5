// cub::WarpReduce: a sum for each warp.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/warp/warp_reduce.cuh>

constexpr int warps = 32;

__global__ void sum_warps(const int *values, int *sums)
{
    using Reduce = cub::WarpReduce<int>;
    __shared__ Reduce::TempStorage storage[warps];
    const int warp = threadIdx.x / 32;
    const int sum = Reduce(storage[warp]).Sum(values[threadIdx.x]);
    if (threadIdx.x % 32 == 0)
        sums[warp] = sum;
}

struct WarpReduce : archproof::Kernel {
    Buffer<int> values = random<int>(32 * warps, -1e7, 1e7), sums = output<int>(warps);

    void launch() override
    {
        sum_warps<<<1, 32 * warps, 0, stream>>>(values, sums);
    }

    void check() override
    {
        for (int warp = 0; warp < warps; warp++) {
            int sum = 0;
            for (int lane = 0; lane < 32; lane++)
                sum += values[32 * warp + lane];
            expect(sums, warp, sum);
        }
    }
};

ARCHPROOF_KERNEL(WarpReduce)
