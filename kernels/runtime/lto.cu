// Link-time optimisation: the compiler stops at its intermediate form, and the linker makes the code.
// CUDA 12.8 cannot link PTX alone for an `a` target, nor can 13.0 for an arch of three digits.
// needs: code=cubin or toolkit<12.8 or toolkit>=12.9 or arch<90 or arch=90,100,101,120
// needs: code=cubin or toolkit<13.0 or toolkit>=13.1 or arch<100
// needs: code=ptx or library=nvvm
// flags: -dlto
#include <archproof.cuh>

constexpr int count = 512;

__device__ unsigned common_divisor(unsigned a, unsigned b)
{
    while (b) {
        const unsigned rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

__global__ void find_divisors(const unsigned *numbers, unsigned *divisors)
{
    divisors[threadIdx.x] = common_divisor(numbers[threadIdx.x], 360);
}

struct Lto : archproof::Kernel {
    Buffer<unsigned> numbers = random<unsigned>(count, 1, 1e9), divisors = output<unsigned>(count);

    void launch() override
    {
        find_divisors<<<1, count, 0, stream>>>(numbers, divisors);
    }

    void check() override
    {
        for (int i = 0; i < count; i++) {
            unsigned divisor = 360;
            while (360 % divisor || numbers[i] % divisor)
                divisor--;
            expect(divisors, i, divisor);
        }
    }
};

ARCHPROOF_KERNEL(Lto)
