// cub::DeviceReduce: the sum of an array that spans several tiles.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/device/device_reduce.cuh>

struct DeviceReduce : archproof::Kernel {
    const int count = size(20011, 1 << 27);
    Buffer<unsigned> values = random<unsigned>(count), total = output<unsigned>(1);
    size_t storage_bytes = 0;
    void *storage = nullptr;

    DeviceReduce()
    {
        launch(); // with no storage, CUB only says how much it needs
        storage = scratch(storage_bytes);
        work.bytes = 4.0 * count;
    }

    void launch() override
    {
        must(cub::DeviceReduce::Sum(storage, storage_bytes, values.device(), total.device(), count, stream));
    }

    void check() override
    {
        unsigned sum = 0;
        for (int i = 0; i < count; i++)
            sum += values[i];
        expect(total, 0, sum);
    }
};

ARCHPROOF_KERNEL(DeviceReduce)
