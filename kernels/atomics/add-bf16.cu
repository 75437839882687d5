// atomicAdd on bfloat16. From CUDA 12.2 the header emulates it on Volta and Turing.
// needs: arch>=70
// needs: arch>=80 or toolkit>=12.2
#include <archproof.cuh>
#include <cuda_bf16.h>

constexpr int voters = 32, options = 63;

__global__ void tally(const __nv_bfloat16 *votes, __nv_bfloat16 *scores)
{
    atomicAdd(&scores[threadIdx.x], votes[blockIdx.x * options + threadIdx.x]);
}

struct AddBf16 : archproof::Kernel {
    // Whole numbers add exactly in bfloat16 up to 256, in any order.
    Buffer<__nv_bfloat16> votes = random<__nv_bfloat16>(voters * options, -8, 8, 1);
    Buffer<__nv_bfloat16> scores = zeros<__nv_bfloat16>(options);

    void launch() override
    {
        tally<<<voters, options, 0, stream>>>(votes, scores);
    }

    void check() override
    {
        for (int option = 0; option < options; option++) {
            float score = 0;
            for (int voter = 0; voter < voters; voter++)
                score += float(votes[voter * options + option]);
            expect(scores, option, score);
        }
    }
};

ARCHPROOF_KERNEL(AddBf16)
