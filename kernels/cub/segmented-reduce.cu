// cub::DeviceSegmentedReduce: sums of segments of uneven length.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/device/device_segmented_reduce.cuh>

struct SegmentedReduce : archproof::Kernel {
    const int segments = size(20, 1 << 13), typical = size(300, 1 << 13);
    Buffer<int> offsets =
        input<int>(segments + 1, [this](size_t i) { return i * typical + i * i * 7919 % typical; });
    Buffer<int> values = random<int>((segments + 1) * typical, -1e5, 1e5), sums = output<int>(segments);
    size_t storage_bytes = 0;
    void *storage = nullptr;

    SegmentedReduce()
    {
        launch(); // with no storage, CUB only says how much it needs
        storage = scratch(storage_bytes);
        work.bytes = 4.0 * segments * typical;
    }

    void launch() override
    {
        must(cub::DeviceSegmentedReduce::Sum(storage, storage_bytes, values.device(), sums.device(), segments,
                                             offsets.device(), offsets.device() + 1, stream));
    }

    void check() override
    {
        for (int segment = 0; segment < segments; segment++) {
            int sum = 0;
            for (int i = offsets[segment]; i < offsets[segment + 1]; i++)
                sum += values[i];
            expect(sums, segment, sum);
        }
    }
};

ARCHPROOF_KERNEL(SegmentedReduce)
