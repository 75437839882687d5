// Dynamic parallelism: each thread of the parent launches a child as wide as its row is long.
// Before CUDA 13.2, the device runtime does not link into cubins for the older Tegra archs.
// needs: code=ptx or toolkit>=13.2 or arch>=89 or arch=50,52,60,61,70,75,80,86
// CUDA 12.8 cannot link PTX alone for an `a` target, nor can 13.0 for an arch of three digits.
// needs: code=cubin or toolkit<12.8 or toolkit>=12.9 or arch<90 or arch=90,100,101,120
// needs: code=cubin or toolkit<13.0 or toolkit>=13.1 or arch<100
// flags: -rdc=true
#include <archproof.cuh>

constexpr int rows = 8, longest = 128;

__global__ void add_row(const int *row, int *sum)
{
    atomicAdd(sum, row[threadIdx.x]);
}

__global__ void launch_rows(const int *values, const int *lengths, int *sums)
{
    const int row = threadIdx.x;
    add_row<<<1, lengths[row]>>>(values + row * longest, sums + row);
}

struct DynamicParallelism : archproof::Kernel {
    Buffer<int> values = random<int>(rows * longest, -1e6, 1e6), lengths = random<int>(rows, 1, longest);
    Buffer<int> sums = zeros<int>(rows);

    void launch() override
    {
        launch_rows<<<1, rows, 0, stream>>>(values, lengths, sums);
    }

    void check() override
    {
        for (int row = 0; row < rows; row++) {
            int sum = 0;
            for (int i = 0; i < lengths[row]; i++)
                sum += values[row * longest + i];
            expect(sums, row, sum);
        }
    }
};

ARCHPROOF_KERNEL(DynamicParallelism)
