// The instruction that rounds floats to FP8 (e4m3). cuda_fp8.h would emulate it where it is absent.
// needs: arch>=89
// needs: arch>=90 or toolkit>=12.1
#include <archproof.cuh>

constexpr int count = 1024;

__global__ void to_e4m3(const float2 *pairs, uint16_t *codes)
{
    const float2 pair = pairs[threadIdx.x];
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(codes[threadIdx.x]) : "f"(pair.y), "f"(pair.x));
}

// Eight steps to each power of two from 2^-6, ties to even, and nothing beyond 448.
static int nearest_code(float value)
{
    const double magnitude = fmin(fabs(double(value)), 448.0);
    const int exponent = ilogb(fmax(magnitude, 1.0 / 64));
    const int steps = int(nearbyint(ldexp(magnitude, 3 - exponent)));
    return (value < 0 ? 0x80 : 0) + 8 * (exponent + 6) + steps;
}

struct Fp8Convert : archproof::Kernel {
    // From below the subnormals to past saturation, with ties among them.
    Buffer<float> values = input<float>(
        count, [](size_t i) { return ldexp(double(i * 37 % 64 + 64), int(i % 23) - 18) * (i % 3 ? 1 : -1); });
    Buffer<uint8_t> codes = output<uint8_t>(count);

    void launch() override
    {
        to_e4m3<<<1, count / 2, 0, stream>>>(values.device<float2>(), codes.device<uint16_t>());
    }

    void check() override
    {
        for (int i = 0; i < count; i++)
            expect(codes, i, nearest_code(values[i]));
    }
};

ARCHPROOF_KERNEL(Fp8Convert)
