// atomicAdd on 64-bit integers, with values that carry between the two halves.
#include <archproof.cuh>

using Word = unsigned long long;
constexpr int counters = 509;

__global__ void accumulate(const Word *amounts, int count, Word *totals)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(&totals[i % counters], amounts[i]);
}

struct AddInt64 : archproof::Kernel {
    const int count = size(5000, 1 << 23);
    Buffer<Word> amounts = random<Word>(count);
    Buffer<Word> totals = zeros<Word>(counters);

    AddInt64()
    {
        work.items = count;
    }

    void launch() override
    {
        accumulate<<<blocks(count), 256, 0, stream>>>(amounts, count, totals);
    }

    void check() override
    {
        Word *wanted = host_array<Word>(counters);
        for (int i = 0; i < count; i++)
            wanted[i % counters] += amounts[i];
        for (int counter = 0; counter < counters; counter++)
            expect(totals, counter, wanted[counter]);
    }
};

ARCHPROOF_KERNEL(AddInt64)
