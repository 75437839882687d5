// A kernel that fails on the device in the way that FAULT names, or not at all.
#include <archproof.cuh>

enum Fault { none, trap, out_of_bounds, endless, wrong_answer, device_reset };

__global__ void number(volatile int *out, Fault fault)
{
    if (fault == trap)
        __trap();
    if (fault == out_of_bounds)
        out[size_t(1) << 40] = 1;
    while (fault == endless)
        out[threadIdx.x] = 0;
    out[threadIdx.x] = threadIdx.x + (fault == wrong_answer);
}

struct Faulty : archproof::Kernel {
    Buffer<int> out = output<int>(32);

    ~Faulty() override
    {
        if (FAULT == device_reset)
            cudaDeviceReset();
    }

    void launch() override
    {
        number<<<1, 32, 0, stream>>>(out, FAULT);
    }

    void check() override
    {
        for (int i = 0; i < 32; i++)
            expect(out, i, i);
    }
};

ARCHPROOF_KERNEL(Faulty)
