// cuSOLVER: the eigenvalues of a dense symmetric matrix, min(i, j), for which there is a formula.
// libraries: cusolver
#include <archproof.cuh>
#include <cusolverDn.h>

constexpr int n = 48;
constexpr cusolverEigMode_t values_only = CUSOLVER_EIG_MODE_NOVECTOR;
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

struct CusolverEigenvalues : archproof::Kernel {
    Buffer<double> matrix =
        input<double>(n * n, [](size_t i) { return 1 + (i / n < i % n ? i / n : i % n); });
    Buffer<double> overwritten = scratch<double>(n * n), eigenvalues = output<double>(n), workspace;
    Buffer<int> info = output<int>(1);
    cusolverDnHandle_t handle = nullptr;
    int needed = 0;

    CusolverEigenvalues()
    {
        library("cusolver", cusolverGetProperty);
        must(cusolverDnCreate(&handle));
        must(cusolverDnSetStream(own(handle, cusolverDnDestroy), stream));
        must(
            cusolverDnDsyevd_bufferSize(handle, values_only, lower, n, overwritten, n, eigenvalues, &needed));
        workspace = scratch<double>(needed);
    }

    void reset() override
    {
        must(cudaMemcpyAsync(overwritten, matrix, n * n * sizeof(double), cudaMemcpyDeviceToDevice, stream));
    }

    void launch() override
    {
        must(cusolverDnDsyevd(handle, values_only, lower, n, overwritten, n, eigenvalues, workspace, needed,
                              info));
    }

    void check() override
    {
        expect(info, 0, 0);
        for (int i = 0; i < n; i++) {
            const double sine = sin((2 * (n - i) - 1) * M_PI / (4 * n + 2));
            expect(eigenvalues, i, 1 / (4 * sine * sine), 1e-10);
        }
    }
};

ARCHPROOF_KERNEL(CusolverEigenvalues)
