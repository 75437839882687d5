// Three libraries in one binary: cuBLAS forms b = A x, cuSOLVER recovers x, and cuFFT transforms it.
// libraries: cublas cufft cusolver
#include <archproof.cuh>
#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>

constexpr int n = 32;

struct Together : archproof::Kernel {
    Buffer<double> a = random<double>(n * n, -1, 1), x = random<double>(n, -1, 1);
    Buffer<double> factors = scratch<double>(n * n), solved = output<double>(n),
                   spectrum = output<double>(n + 2);
    Buffer<double> workspace;
    Buffer<int> pivots = scratch<int>(n), info = output<int>(2);
    cublasHandle_t blas = nullptr;
    cusolverDnHandle_t dense = nullptr;
    cufftHandle fft = 0;

    Together()
    {
        library("cublas", cublasGetProperty);
        library("cufft", cufftGetProperty);
        library("cusolver", cusolverGetProperty);
        must(cublasCreate(&blas));
        must(cublasSetStream(own(blas, cublasDestroy), stream));
        must(cufftPlan1d(&fft, n, CUFFT_D2Z, 1));
        must(cufftSetStream(own(fft, cufftDestroy), stream));
        must(cusolverDnCreate(&dense));
        must(cusolverDnSetStream(own(dense, cusolverDnDestroy), stream));
        int doubles = 0;
        must(cusolverDnDgetrf_bufferSize(dense, n, n, factors, n, &doubles));
        workspace = scratch<double>(doubles);
    }

    void launch() override
    {
        const double one = 1, zero = 0;
        must(cublasDgemv(blas, CUBLAS_OP_N, n, n, &one, a, n, x, 1, &zero, solved, 1));
        must(cublasDcopy(blas, n * n, a, 1, factors, 1));
        must(cusolverDnDgetrf(dense, n, n, factors, n, workspace, pivots, info));
        must(cusolverDnDgetrs(dense, CUBLAS_OP_N, n, 1, factors, n, pivots, solved, n, info.device() + 1));
        must(cufftExecD2Z(fft, solved, spectrum.device<cufftDoubleComplex>()));
    }

    void check() override
    {
        expect(info, 0, 0);
        expect(info, 1, 0);
        for (int i = 0; i < n; i++)
            expect(solved, i, x[i], 1e-10);
        // Even elements are real parts, and odd ones imaginary: a quarter turn further on.
        for (int i = 0; i < n + 2; i++) {
            const int frequency = i / 2;
            double part = 0;
            for (int t = 0; t < n; t++)
                part += x[t] * cos(2 * M_PI * frequency * t / n + i % 2 * M_PI / 2);
            expect(spectrum, i, part, 1e-9);
        }
    }
};

ARCHPROOF_KERNEL(Together)
