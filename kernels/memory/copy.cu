// A copy at the speed of memory, with 16 bytes for each thread.
#include <archproof.cuh>

__global__ void copy(const uint4 *__restrict__ from, uint4 *__restrict__ to, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        to[i] = from[i];
}

struct Copy : archproof::Kernel {
    const int words = size(4000, 1 << 26);
    Buffer<unsigned> from = random<unsigned>(words), to = output<unsigned>(words);

    Copy()
    {
        work.bytes = 2.0 * words * sizeof(unsigned);
    }

    void launch() override
    {
        copy<<<blocks(words / 4), 256, 0, stream>>>(from.device<uint4>(), to.device<uint4>(), words / 4);
    }

    void check() override
    {
        for (int i = 0; i < words; i++)
            expect(to, i, from[i]);
    }
};

ARCHPROOF_KERNEL(Copy)
