// atomicAdd on pairs of halves. From CUDA 12.2 the header emulates it where the GPU has no instruction.
// needs: arch>=60 or toolkit>=12.2
#include <archproof.cuh>
#include <cuda_fp16.h>

constexpr int samples = 50, pairs = 32;

__global__ void add_gradients(const __half2 *gradients, __half2 *total)
{
    atomicAdd(&total[threadIdx.x], gradients[blockIdx.x * pairs + threadIdx.x]);
}

struct AddHalf2 : archproof::Kernel {
    // Eighths add exactly in half precision up to 256, in any order.
    Buffer<__half> gradients = random<__half>(samples * pairs * 2, -4, 4, 0.125);
    Buffer<__half> total = zeros<__half>(pairs * 2);

    void launch() override
    {
        add_gradients<<<samples, pairs, 0, stream>>>(gradients.device<__half2>(), total.device<__half2>());
    }

    void check() override
    {
        for (int i = 0; i < pairs * 2; i++) {
            float sum = 0;
            for (int sample = 0; sample < samples; sample++)
                sum += float(gradients[sample * pairs * 2 + i]);
            expect(total, i, sum);
        }
    }
};

ARCHPROOF_KERNEL(AddHalf2)
