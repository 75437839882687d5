// One mma.sync on signed bytes, 16 x 8 x 32, with the fragments laid out by hand.
// needs: arch>=80
#include <archproof.cuh>

constexpr int m = 16, n = 8, k = 32;

// A row of `a`, or a column of `b`, is eight words. Each four lanes share one, and take words 0-3 and 4-7.
__global__ void multiply(const int *a, const int *b, int *c)
{
    const int line = threadIdx.x / 4, word = threadIdx.x % 4;
    const int *top = a + line * 8 + word, *bottom = top + 8 * 8, *column = b + line * 8 + word;
    int *out = c + line * n + 2 * word;
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%10, %10, %10, %10};"
        : "=r"(out[0]), "=r"(out[1]), "=r"(out[8 * n]), "=r"(out[8 * n + 1])
        : "r"(top[0]), "r"(bottom[0]), "r"(top[4]), "r"(bottom[4]), "r"(column[0]), "r"(column[4]), "r"(0));
}

struct MmaSync : archproof::Kernel {
    Buffer<int8_t> a = random<int8_t>(m * k), b = random<int8_t>(n * k);
    Buffer<int> c = output<int>(m * n);

    void launch() override
    {
        multiply<<<1, 32, 0, stream>>>(a.device<int>(), b.device<int>(), c);
    }

    void check() override
    {
        for (int row = 0; row < m; row++)
            for (int column = 0; column < n; column++) {
                int sum = 0;
                for (int i = 0; i < k; i++)
                    sum += a[row * k + i] * b[column * k + i];
                expect(c, row * n + column, sum);
            }
    }
};

ARCHPROOF_KERNEL(MmaSync)
