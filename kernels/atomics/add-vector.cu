// atomicAdd on float4, one instruction for four floats: forces added to the bodies that they act on.
// needs: arch>=90
// needs: toolkit>=12.1
#include <archproof.cuh>

__global__ void apply(const float4 *forces, int count, float4 *totals, int bodies)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(&totals[i % bodies], forces[i]);
}

struct AddVector : archproof::Kernel {
    const int count = size(1500, 1 << 23), bodies = size(29, 4093);
    Buffer<float> forces = random<float>(4 * count, -100, 100, 1.0 / 64);
    Buffer<float> totals = zeros<float>(4 * bodies);

    AddVector()
    {
        work.items = count;
    }

    void launch() override
    {
        apply<<<blocks(count), 256, 0, stream>>>(forces.device<float4>(), count, totals.device<float4>(),
                                                 bodies);
    }

    void check() override
    {
        for (int part = 0; part < 4 * bodies; part++) {
            double total = 0;
            for (int i = part; i < 4 * count; i += 4 * bodies)
                total += forces[i];
            expect(totals, part, total);
        }
    }
};

ARCHPROOF_KERNEL(AddVector)
