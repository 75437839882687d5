// The manual's example, with a fault left in on purpose: it assumes that the bins fit in shared memory.
// 20,000 of them do on an A100 or an H100, and do not on a T4.
#include "histogram.h"

#include <stdexcept>

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(error));
}

__global__ void count_bins(const int *values, int n, int *counts, int bins)
{
    extern __shared__ int local[];
    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
        local[bin] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&local[values[i]], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
        atomicAdd(&counts[bin], local[bin]);
}

std::vector<int> histogram(const std::vector<int> &values, int bins)
{
    int n = values.size(), bytes = bins * sizeof(int);
    check(cudaFuncSetAttribute(count_bins, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));

    int *device_values, *device_counts;
    check(cudaMalloc(&device_values, n * sizeof(int)));
    check(cudaMalloc(&device_counts, bytes));
    check(cudaMemcpy(device_values, values.data(), n * sizeof(int), cudaMemcpyHostToDevice));
    check(cudaMemset(device_counts, 0, bytes));
    count_bins<<<32, 256, bytes>>>(device_values, n, device_counts, bins);
    check(cudaGetLastError());

    std::vector<int> counts(bins);
    check(cudaMemcpy(counts.data(), device_counts, bytes, cudaMemcpyDeviceToHost));
    check(cudaFree(device_values));
    check(cudaFree(device_counts));
    return counts;
}
