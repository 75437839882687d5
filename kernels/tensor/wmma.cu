// A matrix product on tensor cores through the WMMA API, with a warp for each 16 x 16 tile of the result.
// needs: arch>=70
#include <archproof.cuh>
#include <mma.h>

namespace wmma = nvcuda::wmma;

// `a` and `c` are stored by rows, and `b` by columns.
__global__ void multiply(const __half *a, const __half *b, float *c, int n)
{
    const int row = 16 * (2 * blockIdx.y + threadIdx.z), column = 16 * (2 * blockIdx.x + threadIdx.y);
    wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> of_a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> of_b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0.0f);
    for (int k = 0; k < n; k += 16) {
        wmma::load_matrix_sync(of_a, a + row * n + k, n);
        wmma::load_matrix_sync(of_b, b + column * n + k, n);
        wmma::mma_sync(sum, of_a, of_b, sum);
    }
    wmma::store_matrix_sync(c + row * n + column, sum, n, wmma::mem_row_major);
}

struct Wmma : archproof::Kernel {
    const int n = size(32, 1536);
    // Sums of these products are exact, however a tensor core rounds.
    Buffer<__half> a = random<__half>(n * n, -4, 4, 0.125), b = random<__half>(n * n, -4, 4, 0.125);
    Buffer<float> c = output<float>(n * n);

    Wmma()
    {
        work.flops = 2.0 * n * n * n;
    }

    void launch() override
    {
        multiply<<<dim3(n / 32, n / 32), dim3(32, 2, 2), 0, stream>>>(a, b, c, n);
    }

    void check() override
    {
        for (int i = 0; i < n * n; i++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += float(a[i / n * n + k]) * float(b[i % n * n + k]);
            expect(c, i, sum);
        }
    }
};

ARCHPROOF_KERNEL(Wmma)
