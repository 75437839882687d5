// cuBLAS: a product of bfloat16 matrices, summed in single precision.
// libraries: cublas
#include <archproof.cuh>
#include <cublas_v2.h>

using Bf16 = __nv_bfloat16;

struct CublasBf16 : archproof::Kernel {
    const int n = size(32, 4096);
    Buffer<Bf16> a = random<Bf16>(n * n, -1, 1), b = random<Bf16>(n * n, -1, 1);
    Buffer<float> c = output<float>(n * n);
    cublasHandle_t handle = nullptr;

    CublasBf16()
    {
        library("cublas", cublasGetProperty);
        if (attribute(cudaDevAttrComputeCapabilityMajor) < 8)
            skip("this GPU has no bfloat16 arithmetic");
        must(cublasCreate(&handle));
        must(cublasSetStream(own(handle, cublasDestroy), stream));
        work.flops = 2.0 * n * n * n;
        work.in_library = true;
    }

    void launch() override
    {
        const float alpha = 1, beta = 0;
        must(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &alpha, a, CUDA_R_16BF, n, b,
                          CUDA_R_16BF, n, &beta, c, CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    }

    void check() override
    {
        for (int i = 0; i < n * n; i++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += float(a[i % n * n + k]) * float(b[i / n * n + k]);
            expect(c, i, sum, 1e-4);
        }
    }
};

ARCHPROOF_KERNEL(CublasBf16)
