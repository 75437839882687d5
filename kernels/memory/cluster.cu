// Thread block clusters: each block of a pair reads the other's shared memory.
// needs: arch>=90
#include <archproof.cuh>

constexpr int threads = 128, count = 16 * threads;

__device__ void sync_cluster()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__global__ void __cluster_dims__(2, 1, 1) swap_with_partner(const int *in, int *out)
{
    __shared__ int mine[threads];
    const int i = blockIdx.x * threads + threadIdx.x;
    mine[threadIdx.x] = in[i];
    sync_cluster();

    const int *theirs;
    asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(&mine[0]), "r"(1 - blockIdx.x % 2));
    out[i] = theirs[threadIdx.x];
    sync_cluster(); // a block's shared memory ends with it
}

struct Cluster : archproof::Kernel {
    Buffer<int> in = random<int>(count), out = output<int>(count);

    void launch() override
    {
        swap_with_partner<<<count / threads, threads, 0, stream>>>(in, out);
    }

    void check() override
    {
        for (int i = 0; i < count; i++)
            expect(out, i, in[i ^ threads]);
    }
};

ARCHPROOF_KERNEL(Cluster)
