// cub::DeviceHistogram: bytes counted into even bins.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/device/device_histogram.cuh>

constexpr int bins = 64;

struct Histogram : archproof::Kernel {
    const int count = size(20011, 1 << 28);
    Buffer<uint8_t> samples = random<uint8_t>(count);
    Buffer<int> counts = output<int>(bins);
    size_t storage_bytes = 0;
    void *storage = nullptr;

    Histogram()
    {
        launch(); // with no storage, CUB only says how much it needs
        storage = scratch(storage_bytes);
        work.items = count;
    }

    void launch() override
    {
        must(cub::DeviceHistogram::HistogramEven(storage, storage_bytes, samples.device(), counts.device(),
                                                 bins + 1, 0, 256, count, stream));
    }

    void check() override
    {
        int wanted[bins] = {};
        for (int i = 0; i < count; i++)
            wanted[samples[i] * bins / 256]++;
        for (int bin = 0; bin < bins; bin++)
            expect(counts, bin, wanted[bin]);
    }
};

ARCHPROOF_KERNEL(Histogram)
