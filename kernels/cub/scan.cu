// cub::DeviceScan: exclusive prefix sums, where each tile looks back at those before it.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/device/device_scan.cuh>

struct Scan : archproof::Kernel {
    const int count = size(20011, 1 << 26);
    Buffer<unsigned> values = random<unsigned>(count), prefixes = output<unsigned>(count);
    size_t storage_bytes = 0;
    void *storage = nullptr;

    Scan()
    {
        launch(); // with no storage, CUB only says how much it needs
        storage = scratch(storage_bytes);
        work.bytes = 8.0 * count;
    }

    void launch() override
    {
        must(cub::DeviceScan::ExclusiveSum(storage, storage_bytes, values.device(), prefixes.device(), count,
                                           stream));
    }

    void check() override
    {
        unsigned before = 0;
        for (int i = 0; i < count; i++) {
            expect(prefixes, i, before);
            before += values[i];
        }
    }
};

ARCHPROOF_KERNEL(Scan)
