// One warpgroup matrix product, 64 x 8 x 8 in TF32. Only sm_90a has it: neither plain sm_90 nor later GPUs.
// needs: arch=90a
#include <archproof.cuh>

constexpr int m = 64, n = 8, k = 8;

// Copies rows of k floats into the tiles that the instruction reads, of 8 rows by 16 bytes, and describes
// them: the address, then 128 bytes to the next tile along k, and 256 to the next eight rows.
__device__ uint64_t stage(const float *matrix, int rows, float *tiles)
{
    for (int i = threadIdx.x; i < rows * k; i += blockDim.x)
        tiles[i / 64 * 64 + i % k / 4 * 32 + i / k % 8 * 4 + i % 4] = matrix[i];
    return (__cvta_generic_to_shared(tiles) & 0x3ffff) >> 4 | (128 >> 4) << 16 | uint64_t(256 >> 4) << 32;
}

__global__ void multiply(const float *a, const float *b, float *c)
{
    __shared__ __align__(128) float tiles[(m + n) * k];
    const uint64_t of_a = stage(a, m, tiles), of_b = stage(b, n, tiles + m * k);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();

    float d[4] = {};
    asm volatile("wgmma.fence.sync.aligned;\n"
                 "wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, %4, %5, 1, 1, 1;\n"
                 "wgmma.commit_group.sync.aligned;\n"
                 "wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "l"(of_a), "l"(of_b)
                 : "memory");

    const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
    for (int i = 0; i < 4; i++)
        c[(row + i / 2 * 8) * n + column + i % 2] = d[i];
}

struct Wgmma : archproof::Kernel {
    // TF32 holds these exactly. `b` is stored by columns.
    Buffer<float> a = random<float>(m * k, -16, 16, 0.125), b = random<float>(n * k, -16, 16, 0.125);
    Buffer<float> c = output<float>(m * n);

    void launch() override
    {
        multiply<<<1, 128, 0, stream>>>(a, b, c);
    }

    void check() override
    {
        for (int i = 0; i < m * n; i++) {
            float sum = 0;
            for (int j = 0; j < k; j++)
                sum += a[i / n * k + j] * b[i % n * k + j];
            expect(c, i, sum);
        }
    }
};

ARCHPROOF_KERNEL(Wgmma)
