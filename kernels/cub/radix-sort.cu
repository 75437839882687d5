// cub::DeviceRadixSort on random 32-bit keys.
// needs: std>=17 or cub<3
#include <archproof.cuh>
#include <cub/device/device_radix_sort.cuh>

static int ascending(const void *a, const void *b)
{
    const unsigned left = *static_cast<const unsigned *>(a), right = *static_cast<const unsigned *>(b);
    return (left > right) - (left < right);
}

struct RadixSort : archproof::Kernel {
    const int count = large ? most_that_fit() : 20011;
    Buffer<unsigned> keys = random<unsigned>(count), sorted = output<unsigned>(count);
    size_t storage_bytes = 0;
    void *storage = nullptr;

    // The sort takes a little over 12 bytes a key. Steps this coarse give a GPU the same size in every run.
    static int most_that_fit()
    {
        size_t available = 0, total = 0;
        must(cudaMemGetInfo(&available, &total));
        return available >= (size_t(16) << 28)   ? 1 << 28
               : available >= (size_t(16) << 26) ? 1 << 26
                                                 : 1 << 24;
    }

    RadixSort()
    {
        launch(); // with no storage, CUB only says how much it needs
        storage = scratch(storage_bytes);
        work.items = count;
    }

    void launch() override
    {
        must(cub::DeviceRadixSort::SortKeys(storage, storage_bytes, keys.device(), sorted.device(), count, 0,
                                            32, stream));
    }

    void check() override
    {
        unsigned *wanted = host_array<unsigned>(count);
        for (int i = 0; i < count; i++)
            wanted[i] = keys[i];
        qsort(wanted, count, sizeof *wanted, ascending);
        for (int i = 0; i < count; i++)
            expect(sorted, i, wanted[i]);
    }
};

ARCHPROOF_KERNEL(RadixSort)
