// cub::BlockReduce: a sum for each block, with four values for each thread.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/block/block_reduce.cuh>

constexpr int threads = 256, tile = 4 * threads;

__global__ void sum_tiles(const int4 *values, int *sums)
{
    using Reduce = cub::BlockReduce<int, threads>;
    __shared__ Reduce::TempStorage storage;
    const int4 loaded = values[blockIdx.x * threads + threadIdx.x];
    int mine[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
    const int sum = Reduce(storage).Sum(mine);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

struct BlockReduce : archproof::Kernel {
    const int tiles = size(5, 1 << 17);
    Buffer<int> values = random<int>(tiles * tile, -1e6, 1e6), sums = output<int>(tiles);

    BlockReduce()
    {
        work.bytes = (tile + 1.0) * tiles * sizeof(int);
    }

    void launch() override
    {
        sum_tiles<<<tiles, threads, 0, stream>>>(values.device<int4>(), sums);
    }

    void check() override
    {
        for (int block = 0; block < tiles; block++) {
            int sum = 0;
            for (int i = 0; i < tile; i++)
                sum += values[block * tile + i];
            expect(sums, block, sum);
        }
    }
};

ARCHPROOF_KERNEL(BlockReduce)
