// An atomic multiplication, which no GPU has, built from a loop around atomicCAS.
#include <archproof.cuh>

constexpr int slots = 37;

__global__ void multiply(const unsigned *factors, int count, unsigned *products)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    unsigned *product = &products[i % slots];
    unsigned seen = 0, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(product, assumed, assumed * factors[i]);
    } while (seen != assumed);
}

struct CompareAndSwap : archproof::Kernel {
    const int count = 2000;
    // Odd factors never take a product to zero, so one lost update shows.
    Buffer<unsigned> factors = random<unsigned>(count, 3, 1000001, 2);
    Buffer<unsigned> first = random<unsigned>(slots, 3, 1000001, 2);
    Buffer<unsigned> products = copy_of(first);

    void launch() override
    {
        multiply<<<blocks(count), 256, 0, stream>>>(factors, count, products);
    }

    void check() override
    {
        for (int slot = 0; slot < slots; slot++) {
            unsigned product = first[slot];
            for (int i = slot; i < count; i += slots)
                product *= factors[i];
            expect(products, slot, product);
        }
    }
};

ARCHPROOF_KERNEL(CompareAndSwap)
