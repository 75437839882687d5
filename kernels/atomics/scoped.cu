// Atomics of block and system scope: each block adds up its own values, then adds them to the total.
// needs: arch>=60
#include <archproof.cuh>

constexpr int groups = 12, threads = 256;

__global__ void add_in_two_scopes(const int *values, int *subtotals, int *total)
{
    atomicAdd_block(&subtotals[blockIdx.x], values[blockIdx.x * threads + threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd_system(total, atomicAdd_block(&subtotals[blockIdx.x], 0));
}

struct Scoped : archproof::Kernel {
    Buffer<int> values = random<int>(groups * threads, -50000, 50000);
    Buffer<int> subtotals = zeros<int>(groups), total = zeros<int>(1);

    void launch() override
    {
        add_in_two_scopes<<<groups, threads, 0, stream>>>(values, subtotals, total);
    }

    void check() override
    {
        int all = 0;
        for (int group = 0; group < groups; group++) {
            int subtotal = 0;
            for (int i = 0; i < threads; i++)
                subtotal += values[group * threads + i];
            expect(subtotals, group, subtotal);
            all += subtotal;
        }
        expect(total, 0, all);
    }
};

ARCHPROOF_KERNEL(Scoped)
