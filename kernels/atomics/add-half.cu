// atomicAdd on single halves, where neighbours that share a 32-bit word must not disturb each other.
// needs: arch>=70
#include <archproof.cuh>
#include <cuda_fp16.h>

constexpr int rows = 60, columns = 51;

__global__ void sum_columns(const __half *matrix, __half *sums)
{
    atomicAdd(&sums[threadIdx.x], matrix[blockIdx.x * columns + threadIdx.x]);
}

struct AddHalf : archproof::Kernel {
    // Quarters add exactly in half precision up to 512, in any order.
    Buffer<__half> matrix = random<__half>(rows * columns, -8, 8, 0.25);
    Buffer<__half> sums = zeros<__half>(columns);

    void launch() override
    {
        sum_columns<<<rows, columns, 0, stream>>>(matrix, sums);
    }

    void check() override
    {
        for (int column = 0; column < columns; column++) {
            float sum = 0;
            for (int row = 0; row < rows; row++)
                sum += float(matrix[row * columns + column]);
            expect(sums, column, sum);
        }
    }
};

ARCHPROOF_KERNEL(AddHalf)
