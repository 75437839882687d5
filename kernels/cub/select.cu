// cub::DeviceSelect: keeps the positive values, in their order.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/device/device_select.cuh>

struct IsPositive {
    __device__ bool operator()(int value) const
    {
        return value > 0;
    }
};

struct Select : archproof::Kernel {
    const int count = size(15013, 1 << 26);
    Buffer<int> values = random<int>(count), kept = zeros<int>(count), kept_count = output<int>(1);
    size_t storage_bytes = 0;
    void *storage = nullptr;

    Select()
    {
        launch(); // with no storage, CUB only says how much it needs
        storage = scratch(storage_bytes);
        work.items = count;
    }

    void launch() override
    {
        must(cub::DeviceSelect::If(storage, storage_bytes, values.device(), kept.device(),
                                   kept_count.device(), count, IsPositive(), stream));
    }

    void check() override
    {
        int next = 0;
        for (int i = 0; i < count; i++)
            if (values[i] > 0)
                expect(kept, next++, values[i]);
        expect(kept_count, 0, next);
        while (next < count)
            expect(kept, next++, 0);
    }
};

ARCHPROOF_KERNEL(Select)
