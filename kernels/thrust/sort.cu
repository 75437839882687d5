// thrust::sort with a comparison of its own, which takes Thrust's merge sort rather than CUB's radix sort.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>

constexpr int count = 10007, highest = 4999;

struct Descending {
    __host__ __device__ bool operator()(int left, int right) const
    {
        return left > right;
    }
};

struct Sort : archproof::Kernel {
    Buffer<int> keys = random<int>(count, 0, highest), sorted = copy_of(keys);

    void launch() override
    {
        thrust::sort(thrust::cuda::par.on(stream), sorted.device(), sorted.device() + count, Descending());
    }

    void check() override
    {
        int *copies = host_array<int>(highest + 1);
        for (int i = 0; i < count; i++)
            copies[keys[i]]++;
        for (int key = highest, next = 0; key >= 0; key--)
            while (copies[key]-- > 0)
                expect(sorted, next++, key);
    }
};

ARCHPROOF_KERNEL(Sort)
