// Doubles MEBIBYTES of floats. With MAY_GROW it takes EXTRA_PERCENT more from the environment: a real
// slowdown that needs no second build. With UNDECLARED_WAIT its launch waits for the device and does not say
// so.
#include <archproof.cuh>

__global__ void twice(const float *in, float *out, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = 2 * in[i];
}

struct Scale : archproof::Kernel {
#ifdef MAY_GROW
    const char *extra = getenv("EXTRA_PERCENT");
#else
    const char *extra = nullptr;
#endif
    const int count = size(1000, (MEBIBYTES << 18) / 100 * (100 + (extra ? atoi(extra) : 0)));
    Buffer<float> in = random<float>(count, -1, 1), out = output<float>(count);

    Scale()
    {
        work.bytes = 2.0 * count * sizeof(float);
    }

    void launch() override
    {
        twice<<<blocks(count), 256, 0, stream>>>(in, out, count);
#ifdef UNDECLARED_WAIT
        must(cudaStreamSynchronize(stream));
#endif
    }

    void check() override
    {
        for (int i = 0; i < count; i++)
            expect(out, i, 2 * in[i]);
    }
};

ARCHPROOF_KERNEL(Scale)
