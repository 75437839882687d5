// __match_any_sync: each lane learns which lanes of its warp hold the same key.
// needs: arch>=70
#include <archproof.cuh>

constexpr int count = 1024;

__global__ void find_peers(const int *keys, unsigned *peers)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    peers[i] = __match_any_sync(~0u, keys[i]);
}

struct Match : archproof::Kernel {
    Buffer<int> keys = random<int>(count, -4, 4);
    Buffer<unsigned> peers = output<unsigned>(count);

    void launch() override
    {
        find_peers<<<blocks(count), 256, 0, stream>>>(keys, peers);
    }

    void check() override
    {
        for (int first = 0; first < count; first += 32) {
            unsigned lanes_with[9] = {};
            for (int lane = 0; lane < 32; lane++)
                lanes_with[keys[first + lane] + 4] |= 1u << lane;
            for (int i = first; i < first + 32; i++)
                expect(peers, i, lanes_with[keys[i] + 4]);
        }
    }
};

ARCHPROOF_KERNEL(Match)
