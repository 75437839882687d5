// The CUDA runtime linked statically, as nvcc does by default, filling constant memory for a kernel.
// flags: -cudart static
#include <archproof.cuh>

constexpr int count = 512, terms = 4;

__constant__ int coefficients[terms];

__global__ void evaluate(const int *points, int *values)
{
    int value = 0;
    for (int term = 0; term < terms; term++)
        value = value * points[threadIdx.x] + coefficients[term];
    values[threadIdx.x] = value;
}

struct StaticRuntime : archproof::Kernel {
    Buffer<int> points = random<int>(count, -500, 500), values = output<int>(count);

    StaticRuntime()
    {
        const int cubic[terms] = {3, -7, 11, 5};
        must(cudaMemcpyToSymbol(coefficients, cubic, sizeof cubic));
    }

    void launch() override
    {
        evaluate<<<1, count, 0, stream>>>(points, values);
    }

    void check() override
    {
        for (int i = 0; i < count; i++) {
            const int x = points[i];
            expect(values, i, 3 * x * x * x - 7 * x * x + 11 * x + 5);
        }
    }
};

ARCHPROOF_KERNEL(StaticRuntime)
