// thrust::transform_reduce: a sum of squares, with no array of squares.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/transform_reduce.h>

struct Square {
    __host__ __device__ double operator()(float value) const
    {
        return double(value) * value;
    }
};

// thrust::plus is deprecated in new releases, and old ones lack its replacement.
struct Add {
    __host__ __device__ double operator()(double left, double right) const
    {
        return left + right;
    }
};

struct TransformReduce : archproof::Kernel {
    const int count = 10007;
    Buffer<float> values = random<float>(count, -2, 2);
    Buffer<double> total = output<double>(1);

    void launch() override
    {
        const float *first = values;
        const double sum = thrust::transform_reduce(thrust::cuda::par.on(stream), first, first + count,
                                                    Square(), 0.0, Add());
        must(cudaMemcpyAsync(total, &sum, sizeof sum, cudaMemcpyHostToDevice, stream));
    }

    void check() override
    {
        long double wanted = 0;
        for (int i = 0; i < count; i++)
            wanted += static_cast<long double>(values[i]) * values[i];
        expect(total, 0, wanted, 1e-8);
    }
};

ARCHPROOF_KERNEL(TransformReduce)
