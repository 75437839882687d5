// cuSOLVER: an LU factorisation, whose factors must multiply to the matrix with its rows swapped.
// libraries: cusolver
#include <archproof.cuh>
#include <cusolverDn.h>

struct CusolverLu : archproof::Kernel {
    const int n = size(40, 512);
    Buffer<double> matrix = random<double>(n * n, -1, 1), factors = copy_of(matrix), workspace;
    Buffer<int> pivots = output<int>(n), info = output<int>(1);
    cusolverDnHandle_t solver = nullptr;

    CusolverLu()
    {
        library("cusolver", cusolverGetProperty);
        must(cusolverDnCreate(&solver));
        must(cusolverDnSetStream(own(solver, cusolverDnDestroy), stream));
        int needed = 0;
        must(cusolverDnDgetrf_bufferSize(solver, n, n, factors, n, &needed));
        workspace = scratch<double>(needed);
        work.flops = 2.0 / 3 * n * n * n;
        work.in_library = work.synchronises = true;
    }

    void launch() override
    {
        must(cusolverDnDgetrf(solver, n, n, factors, n, workspace, pivots, info));
    }

    // The row of the matrix that ends up as `row`, found by undoing the swaps.
    int origin(int row)
    {
        for (int step = n - 1; step >= 0; step--) {
            const int other = pivots[step] - 1;
            expect(step <= other && other < n, "each pivot is on or below the diagonal");
            row = row == step ? other : row == other ? step : row;
        }
        return row;
    }

    void check() override
    {
        expect(info, 0, 0);
        for (int row = 0; row < n; row++)
            for (int column = 0, from = origin(row); column < n; column++) {
                double sum = 0;
                for (int k = 0; k <= row && k <= column; k++)
                    sum += (k == row ? 1 : factors[k * n + row]) * factors[column * n + k];
                expect(fabs(sum - matrix[column * n + from]) < 1e-12, "L times U is the permuted matrix");
            }
    }
};

ARCHPROOF_KERNEL(CusolverLu)
