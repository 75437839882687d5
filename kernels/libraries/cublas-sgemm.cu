// cuBLAS: a matrix product in single precision.
// libraries: cublas
#include <archproof.cuh>
#include <cublas_v2.h>

struct CublasSgemm : archproof::Kernel {
    const int m = size(48, 2048), n = size(40, 2048), k = size(33, 2048);
    Buffer<float> a = random<float>(m * k, -1, 1), b = random<float>(k * n, -1, 1), c = output<float>(m * n);
    cublasHandle_t cublas = nullptr;

    CublasSgemm()
    {
        library("cublas", cublasGetProperty);
        must(cublasCreate(&cublas));
        must(cublasSetStream(own(cublas, cublasDestroy), stream));
        work.flops = 2.0 * m * n * k;
        work.in_library = true;
    }

    void launch() override
    {
        const float one = 1, zero = 0;
        must(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a, m, b, k, &zero, c, m));
    }

    void check() override
    {
        for (int column = 0; column < n; column++)
            for (int row = 0; row < m; row++) {
                double sum = 0;
                for (int i = 0; i < k; i++)
                    sum += double(a[i * m + row]) * b[column * k + i];
                expect(c, column * m + row, sum, 2e-5);
            }
    }
};

ARCHPROOF_KERNEL(CublasSgemm)
