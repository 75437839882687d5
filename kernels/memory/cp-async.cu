// cp.async: tiles go from global to shared memory without passing through registers, and come out reversed.
// needs: arch>=80
#include <archproof.cuh>

constexpr int threads = 256, tile = 4 * threads;

__global__ void reverse_tiles(const int4 *in, int4 *out)
{
    __shared__ int4 staged[threads];
    const int i = blockIdx.x * threads + threadIdx.x;
    const unsigned slot = unsigned(__cvta_generic_to_shared(&staged[threadIdx.x]));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;\n"
                 "cp.async.wait_all;" ::"r"(slot),
                 "l"(__cvta_generic_to_global(in + i))
                 : "memory");
    __syncthreads();
    const int4 mirror = staged[threads - 1 - threadIdx.x];
    out[i] = make_int4(mirror.w, mirror.z, mirror.y, mirror.x);
}

struct CpAsync : archproof::Kernel {
    const int tiles = size(3, 1 << 16);
    Buffer<int> in = random<int>(tiles * tile), out = output<int>(tiles * tile);

    CpAsync()
    {
        work.bytes = 2.0 * tiles * tile * sizeof(int);
    }

    void launch() override
    {
        reverse_tiles<<<tiles, threads, 0, stream>>>(in.device<int4>(), out.device<int4>());
    }

    void check() override
    {
        for (int first = 0; first < tiles * tile; first += tile)
            for (int i = 0; i < tile; i++)
                expect(out, first + i, in[first + tile - 1 - i]);
    }
};

ARCHPROOF_KERNEL(CpAsync)
