// A hand-written sum at the speed of memory: wide loads, shuffles, and one atomic for each block.
#include <archproof.cuh>

constexpr int threads = 256, loads = 8;

__device__ unsigned warp_sum(unsigned value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    return value;
}

__global__ void sum_all(const uint4 *__restrict__ values, unsigned *total)
{
    __shared__ unsigned of_warp[threads / 32];
    const uint4 *first = values + size_t(blockIdx.x) * threads * loads + threadIdx.x;
    unsigned sum = 0;
#pragma unroll
    for (int load = 0; load < loads; load++) {
        const uint4 four = first[load * threads];
        sum += four.x + four.y + four.z + four.w;
    }
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) {
        sum = warp_sum(threadIdx.x < threads / 32 ? of_warp[threadIdx.x] : 0);
        if (threadIdx.x == 0)
            atomicAdd(total, sum);
    }
}

struct ReduceSum : archproof::Kernel {
    const int tiles = size(2, 1 << 14), count = tiles * threads * loads * 4;
    Buffer<unsigned> values = random<unsigned>(count);
    Buffer<unsigned> total = zeros<unsigned>(1);

    ReduceSum()
    {
        work.bytes = 4.0 * count;
    }

    void launch() override
    {
        sum_all<<<tiles, threads, 0, stream>>>(values.device<uint4>(), total);
    }

    void check() override
    {
        unsigned sum = 0;
        for (int i = 0; i < count; i++)
            sum += values[i];
        expect(total, 0, sum);
    }
};

ARCHPROOF_KERNEL(ReduceSum)
