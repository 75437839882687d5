// Dynamic parallelism: each thread of the parent launches a child as wide as its row is long.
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
