// atomicAdd on floats: a weighted histogram.
#include <archproof.cuh>

__global__ void weigh(const int *keys, const float *weights, int count, float *histogram)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(&histogram[keys[i]], weights[i]);
}

struct AddFloat : archproof::Kernel {
    const int count = size(4000, 1 << 23), bins = size(100, 1 << 16);
    Buffer<int> keys = random<int>(count, 0, bins - 1);
    Buffer<float> weights = random<float>(count, 0.5, 1.5);
    Buffer<float> histogram = zeros<float>(bins);

    AddFloat()
    {
        work.items = count;
    }

    void launch() override
    {
        weigh<<<blocks(count), 256, 0, stream>>>(keys, weights, count, histogram);
    }

    void check() override
    {
        double *wanted = host_array<double>(bins);
        for (int i = 0; i < count; i++)
            wanted[keys[i]] += weights[i];
        // The order of the additions varies, and with it the rounding.
        for (int bin = 0; bin < bins; bin++)
            expect(histogram, bin, wanted[bin], 1e-3);
    }
};

ARCHPROOF_KERNEL(AddFloat)
