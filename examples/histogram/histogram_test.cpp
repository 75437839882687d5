// Usage: histogram_test BINS
#include "histogram.h"

#include <cstdio>
#include <stdexcept>
#include <string>

int main(int argc, char **argv)
try {
    int bins = argc > 1 ? std::stoi(argv[1]) : 256;
    std::vector<int> values(1 << 20), expected(bins);
    for (size_t i = 0; i < values.size(); i++) {
        values[i] = i * i % bins;
        expected[values[i]]++;
    }
    if (histogram(values, bins) != expected)
        throw std::runtime_error("wrong counts");
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
