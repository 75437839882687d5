// cuda::atomic_ref from libcu++, on plain memory: the count and the largest value for each key.
// needs: arch>=60
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cuda/atomic>

using Atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
constexpr int kinds = 61;

__global__ void summarise(const int *values, int count, int *counts, int *largest)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    const int key = values[i] % kinds;
    Atomic(counts[key]).fetch_add(1, cuda::std::memory_order_relaxed);
    Atomic(largest[key]).fetch_max(values[i], cuda::std::memory_order_relaxed);
}

struct AtomicRef : archproof::Kernel {
    const int count = 4000;
    Buffer<int> values = random<int>(count, 0, 1e9);
    Buffer<int> counts = zeros<int>(kinds), largest = zeros<int>(kinds);

    void launch() override
    {
        summarise<<<blocks(count), 256, 0, stream>>>(values, count, counts, largest);
    }

    void check() override
    {
        int seen[kinds] = {}, most[kinds] = {};
        for (int i = 0; i < count; i++) {
            const int value = values[i], key = value % kinds;
            seen[key]++;
            most[key] = value > most[key] ? value : most[key];
        }
        for (int key = 0; key < kinds; key++) {
            expect(counts, key, seen[key]);
            expect(largest, key, most[key]);
        }
    }
};

ARCHPROOF_KERNEL(AtomicRef)
