// Fused multiply-add on bfloat16, over a range that halves cannot hold.
// needs: arch>=80
#include <archproof.cuh>
#include <cuda_bf16.h>

using Bf16 = __nv_bfloat16;
constexpr int count = 1024;

__global__ void square_and_add(const Bf16 *x, const Bf16 *y, Bf16 *results)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    results[i] = __hfma(x[i], x[i], y[i]);
}

struct Bfloat16 : archproof::Kernel {
    Buffer<Bf16> x = random<Bf16>(count, -1e5, 1e5), y = random<Bf16>(count, -1e10, 1e10);
    Buffer<Bf16> results = output<Bf16>(count);

    void launch() override
    {
        square_and_add<<<blocks(count), 256, 0, stream>>>(x, y, results);
    }

    void check() override
    {
        for (int i = 0; i < count; i++) {
            const double exact = double(float(x[i])) * float(x[i]) + float(y[i]);
            expect(results, i, exact, ldexp(fabs(exact), -8)); // one rounding to 8 bits
        }
    }
};

ARCHPROOF_KERNEL(Bfloat16)
