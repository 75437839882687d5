// cp.async.bulk: one thread has the copy engine fetch a whole tile, and a barrier counts the bytes in.
// needs: arch>=90
#include <archproof.cuh>

constexpr int threads = 256, tile = 2048;

__global__ void take_differences(const int *in, int *out)
{
    __shared__ __align__(128) int staged[tile];
    __shared__ uint64_t arrived;
    const unsigned barrier = unsigned(__cvta_generic_to_shared(&arrived));
    const int first = blockIdx.x * tile;
    if (threadIdx.x == 0)
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1;\n"
            "fence.proxy.async.shared::cta;\n"
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %3;\n"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(
                barrier),
            "r"(unsigned(__cvta_generic_to_shared(staged))), "l"(__cvta_generic_to_global(in + first)),
            "n"(tile * 4)
            : "memory");
    __syncthreads();
    asm volatile("{ .reg .pred full; again: mbarrier.try_wait.parity.shared::cta.b64 full, [%0], 0;\n"
                 "@!full bra again; }" ::"r"(barrier)
                 : "memory");
    for (int i = threadIdx.x; i < tile; i += threads)
        out[first + i] = staged[i] - (i ? staged[i - 1] : 0);
}

struct BulkCopy : archproof::Kernel {
    const int count = tile * size(2, 1 << 15);
    Buffer<int> in = random<int>(count, -1e9, 1e9), out = output<int>(count);

    BulkCopy()
    {
        work.bytes = 2.0 * count * sizeof(int);
    }

    void launch() override
    {
        take_differences<<<count / tile, threads, 0, stream>>>(in, out);
    }

    void check() override
    {
        for (int i = 0; i < count; i++)
            expect(out, i, i % tile ? in[i] - in[i - 1] : in[i]);
    }
};

ARCHPROOF_KERNEL(BulkCopy)
