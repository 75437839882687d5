// __dp4a: dot products of signed bytes, four at a time.
// needs: arch>=61
#include <archproof.cuh>

constexpr int rows = 96, length = 64;

__global__ void multiply(const int *matrix, const int *vector, int *products)
{
    int sum = 0;
    for (int word = 0; word < length / 4; word++)
        sum = __dp4a(matrix[threadIdx.x * (length / 4) + word], vector[word], sum);
    products[threadIdx.x] = sum;
}

struct Dp4a : archproof::Kernel {
    Buffer<int8_t> matrix = random<int8_t>(rows * length), vector = random<int8_t>(length);
    Buffer<int> products = output<int>(rows);

    void launch() override
    {
        multiply<<<1, rows, 0, stream>>>(matrix.device<int>(), vector.device<int>(), products);
    }

    void check() override
    {
        for (int row = 0; row < rows; row++) {
            int sum = 0;
            for (int i = 0; i < length; i++)
                sum += matrix[row * length + i] * vector[i];
            expect(products, row, sum);
        }
    }
};

ARCHPROOF_KERNEL(Dp4a)
