// A 16 KiB table passed by value. Kernel parameters end at 4 KiB before CUDA 12.1, and before Volta.
// needs: arch>=70
// needs: toolkit>=12.1
#include <archproof.cuh>

constexpr int entries = 4096, count = 1024;

struct Table {
    unsigned values[entries];
};

__global__ void translate(const __grid_constant__ Table table, const int *keys, unsigned *out)
{
    out[threadIdx.x] = table.values[keys[threadIdx.x]];
}

struct LargeParameters : archproof::Kernel {
    Table table;
    Buffer<int> keys = random<int>(count, 0, entries - 1);
    Buffer<unsigned> out = output<unsigned>(count);

    LargeParameters()
    {
        for (unsigned entry = 0; entry < entries; entry++)
            table.values[entry] = (entry + 1) * 2654435761u;
    }

    void launch() override
    {
        translate<<<1, count, 0, stream>>>(table, keys, out);
    }

    void check() override
    {
        for (int i = 0; i < count; i++)
            expect(out, i, table.values[keys[i]]);
    }
};

ARCHPROOF_KERNEL(LargeParameters)
