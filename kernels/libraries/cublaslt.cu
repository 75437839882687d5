// cuBLASLt: a matrix product with a ReLU fused into it.
// libraries: cublasLt
#include <archproof.cuh>
#include <cublasLt.h>

struct CublasLt : archproof::Kernel {
    const int n = size(40, 2048);
    Buffer<float> weights = random<float>(n * n, -1, 1), inputs = random<float>(n * n, -1, 1);
    Buffer<float> activations = output<float>(n * n);
    Buffer<char> workspace = scratch(4 << 20);
    cublasLtHandle_t handle = nullptr;
    cublasLtMatmulDesc_t product = nullptr;
    cublasLtMatrixLayout_t square = nullptr;

    CublasLt()
    {
        library("cublasLt", cublasLtGetProperty);
        must(cublasLtCreate(&handle));
        own(handle, cublasLtDestroy);
        must(cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, n, n, n));
        own(square, cublasLtMatrixLayoutDestroy);
        must(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
        own(product, cublasLtMatmulDescDestroy);
        const cublasLtEpilogue_t relu = CUBLASLT_EPILOGUE_RELU;
        must(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &relu, sizeof relu));
        work.flops = 2.0 * n * n * n;
        work.in_library = true;
    }

    void launch() override
    {
        const float alpha = 1, beta = 0;
        must(cublasLtMatmul(handle, product, &alpha, weights, square, inputs, square, &beta, activations,
                            square, activations, square, nullptr, workspace, workspace.size(), stream));
    }

    void check() override
    {
        for (int i = 0; i < n * n; i++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += double(weights[k * n + i % n]) * inputs[i / n * n + k];
            expect(activations, i, fmax(sum, 0.0), 2e-5);
        }
    }
};

ARCHPROOF_KERNEL(CublasLt)
