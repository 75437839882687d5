// Thrust and CUB in one file, which builds only if both come from the same release.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/warp/warp_scan.cuh>
#include <thrust/for_each.h>
#include <thrust/system/cuda/execution_policy.h>

constexpr int count = 2048;

struct Rectify {
    __device__ void operator()(int &value) const
    {
        value = max(value, 0);
    }
};

__global__ void running_sums(int *values)
{
    using Scan = cub::WarpScan<int>;
    __shared__ Scan::TempStorage storage;
    int &value = values[blockIdx.x * 32 + threadIdx.x];
    Scan(storage).InclusiveSum(value, value);
}

struct WithCub : archproof::Kernel {
    Buffer<int> start = random<int>(count, -1e6, 1e6), values = copy_of(start);

    void launch() override
    {
        thrust::for_each_n(thrust::cuda::par.on(stream), values.device(), count, Rectify());
        running_sums<<<count / 32, 32, 0, stream>>>(values);
    }

    void check() override
    {
        for (int first = 0; first < count; first += 32)
            for (int i = first, sum = 0; i < first + 32; i++) {
                sum += start[i] > 0 ? start[i] : 0;
                expect(values, i, sum);
            }
    }
};

ARCHPROOF_KERNEL(WithCub)
