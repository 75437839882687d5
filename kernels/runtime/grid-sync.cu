// A cooperative launch: in each round, every thread reads what another block wrote in the round before.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cooperative_groups.h>

constexpr int threads = 256, rounds = 5;

__global__ void pass_along(unsigned *values)
{
    const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    const unsigned i = blockIdx.x * threads + threadIdx.x;
    for (int round = 0; round < rounds; round++) {
        const unsigned received = values[(i + threads) % (gridDim.x * threads)];
        grid.sync();
        values[i] = 3 * received + 1;
        grid.sync();
    }
}

struct GridSync : archproof::Kernel {
    // All blocks must be resident at once, which any GPU manages for four.
    const int count = 4 * threads;
    Buffer<unsigned> start = random<unsigned>(count), values = copy_of(start);

    GridSync()
    {
        if (!attribute(cudaDevAttrCooperativeLaunch))
            skip("this GPU has no cooperative launch");
    }

    void launch() override
    {
        unsigned *pointer = values;
        void *arguments[] = {&pointer};
        const void *kernel = reinterpret_cast<const void *>(pass_along);
        must(cudaLaunchCooperativeKernel(kernel, count / threads, threads, arguments, 0, stream));
    }

    void check() override
    {
        for (int i = 0; i < count; i++) {
            unsigned value = start[(i + rounds * threads) % count];
            for (int round = 0; round < rounds; round++)
                value = 3 * value + 1;
            expect(values, i, value);
        }
    }
};

ARCHPROOF_KERNEL(GridSync)
