// Relocatable device code: the call and the variable are left for the device linker to resolve.
// CUDA 12.8 cannot link PTX alone for an `a` target, nor can 13.0 for an arch of three digits.
// needs: code=cubin or toolkit<12.8 or toolkit>=12.9 or arch<90 or arch=90,100,101,120
// needs: code=cubin or toolkit<13.0 or toolkit>=13.1 or arch<100
// flags: -rdc=true
#include <archproof.cuh>

constexpr int count = 512;

extern __device__ unsigned modulus;
extern __device__ __noinline__ unsigned cube(unsigned value);

__global__ void cube_all(const unsigned *values, unsigned *cubes)
{
    cubes[threadIdx.x] = cube(values[threadIdx.x]);
}

__device__ unsigned modulus = 65521;

__device__ __noinline__ unsigned cube(unsigned value)
{
    return value * value % modulus * value % modulus;
}

struct SeparateCompilation : archproof::Kernel {
    Buffer<unsigned> values = random<unsigned>(count, 0, 65535), cubes = output<unsigned>(count);

    void launch() override
    {
        cube_all<<<1, count, 0, stream>>>(values, cubes);
    }

    void check() override
    {
        for (int i = 0; i < count; i++) {
            const uint64_t value = values[i];
            expect(cubes, i, value * value * value % 65521);
        }
    }
};

ARCHPROOF_KERNEL(SeparateCompilation)
