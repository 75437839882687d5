// Workloads for tests/gpu/bench.sh and scripts/bench.d/60-timing. The first argument names one.
#include <chrono>
#include <cstdio>
#include <cstring>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>
#if __has_include("change.h")
#include "change.h"
#endif
#ifndef ROUNDS
#define ROUNDS 1000
#endif

constexpr int N = 1 << 24;

template <int rounds> __device__ void iterate(float *x)
{
    float v = x[blockIdx.x * blockDim.x + threadIdx.x];
    for (int i = 0; i < rounds; i++)
        v = v * 0.5f + 1;
    x[blockIdx.x * blockDim.x + threadIdx.x] = v;
}
__global__ void changed(float *x)
{
    iterate<ROUNDS>(x);
}
__global__ void steady(float *x)
{
    iterate<600>(x);
}
__global__ void halve(float *x)
{
    x[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f;
}
__global__ void in_graph(float *x)
{
    iterate<100>(x);
}
__global__ void empty()
{
}
template <int rounds> __global__ void sized(float *x)
{
    iterate<rounds>(x);
}

static double seconds()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

static void step(float *x, int blocks)
{
    changed<<<blocks, 256>>>(x);
    steady<<<blocks, 256>>>(x);
    halve<<<blocks, 256>>>(x);
}

template <int... rounds> static void launch_sized(float *x, bool alone)
{
    for (int i = 0; i < 12; i++)
        ((sized<rounds><<<N / 2048, 256>>>(x), alone && cudaDeviceSynchronize()), ...);
}

static void launch_graph(float *x)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    in_graph<<<N / 256, 256, 0, stream>>>(x);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&ready, graph, 0);
    for (int i = 0; i < 3; i++)
        cudaGraphLaunch(ready, stream);
}

int main(int argc, char **argv)
{
    auto is = [&](const char *name) { return strcmp(argc > 1 ? argv[1] : "fixed-time", name) == 0; };
    float *x;
    if (cudaMalloc(&x, N * sizeof *x) || cudaMemset(x, 0, N * sizeof *x))
        return 1;
    if (is("steps"))
        step(x, 1);
    cudaDeviceSynchronize();
    double start = seconds();
    for (; is("fixed-time") && seconds() < start + 0.15; cudaDeviceSynchronize())
        step(x, N / 256);
    for (int i = 0; is("steps") && i < 2000; i++)
        step(x, N / 2048);
    for (int i = 0; is("million") && i < 1000000; i++)
        empty<<<1, 1>>>();
    if (is("sizes") || is("sizes-queued"))
        launch_sized<100, 150, 200, 300, 500, 800, 1500, 3000, 6000, 12000>(x, is("sizes"));
    if (is("graph") || is("_exit") || is("reset"))
        launch_graph(x);
    int status = cudaDeviceSynchronize() != cudaSuccess;
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%f s %ld KB\n", seconds() - start, usage.ru_maxrss);
    if (is("reset"))
        cudaDeviceReset();
    if (is("_exit"))
        _exit(status);
    return status;
}
