// atomicAdd on doubles, which came with Pascal: charges deposited on the two nearest nodes of a line.
// needs: arch>=60
#include <archproof.cuh>

__global__ void deposit(const double *positions, int count, double *nodes)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    const int left = int(positions[i]);
    const double share = positions[i] - left;
    atomicAdd(&nodes[left], 1 - share);
    atomicAdd(&nodes[left + 1], share);
}

struct AddDouble : archproof::Kernel {
    const int count = size(4000, 1 << 22), length = size(100, 1 << 16);
    Buffer<double> positions = random<double>(count, 0, length - 1.001);
    Buffer<double> nodes = zeros<double>(length);

    AddDouble()
    {
        work.items = 2.0 * count;
    }

    void launch() override
    {
        deposit<<<blocks(count), 256, 0, stream>>>(positions, count, nodes);
    }

    void check() override
    {
        double *wanted = host_array<double>(length);
        for (int i = 0; i < count; i++) {
            const int left = int(floor(positions[i]));
            wanted[left] += left + 1 - positions[i];
            wanted[left + 1] += positions[i] - left;
        }
        for (int node = 0; node < length; node++)
            expect(nodes, node, wanted[node], 1e-11);
    }
};

ARCHPROOF_KERNEL(AddDouble)
