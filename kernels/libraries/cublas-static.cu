// cuBLAS linked statically, where the toolkit has its archives: y = alpha x + y.
// needs: library=cublas_static
// libraries: cublas_static cublasLt_static culibos
#include <archproof.cuh>
#include <cublas_v2.h>

struct CublasStatic : archproof::Kernel {
    const int count = 3001;
    const double alpha = 1.7;
    Buffer<double> x = random<double>(count, -1, 1), y = random<double>(count, -1, 1), result = copy_of(y);
    cublasHandle_t cublas = nullptr;

    CublasStatic()
    {
        library("cublas", cublasGetProperty);
        must(cublasCreate(&cublas));
        must(cublasSetStream(own(cublas, cublasDestroy), stream));
    }

    void launch() override
    {
        must(cublasDaxpy(cublas, count, &alpha, x, 1, result, 1));
    }

    void check() override
    {
        for (int i = 0; i < count; i++)
            expect(result, i, alpha * x[i] + y[i], 1e-15);
    }
};

ARCHPROOF_KERNEL(CublasStatic)
