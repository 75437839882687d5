// Fused multiply-add on pairs of halves.
// needs: arch>=53
#include <archproof.cuh>
#include <cuda_fp16.h>

constexpr int count = 1024;

__global__ void multiply_add(const __half2 *a, const __half2 *b, const __half2 *c, __half2 *results)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    results[i] = __hfma2(a[i], b[i], c[i]);
}

struct Half : archproof::Kernel {
    Buffer<__half> a = random<__half>(count, -4, 4), b = random<__half>(count, -4, 4);
    Buffer<__half> c = random<__half>(count, -4, 4), results = output<__half>(count);

    void launch() override
    {
        multiply_add<<<blocks(count / 2), 256, 0, stream>>>(a.device<__half2>(), b.device<__half2>(),
                                                            c.device<__half2>(), results.device<__half2>());
    }

    void check() override
    {
        for (int i = 0; i < count; i++) {
            const double exact = double(float(a[i])) * float(b[i]) + float(c[i]);
            // One rounding to 11 bits, or to the spacing of subnormals.
            expect(results, i, exact, fmax(ldexp(fabs(exact), -11), ldexp(1.0, -25)));
        }
    }
};

ARCHPROOF_KERNEL(Half)
