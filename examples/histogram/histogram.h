#pragma once
#include <vector>

// How often each of 0 to bins - 1 occurs. Throws std::runtime_error if CUDA fails.
std::vector<int> histogram(const std::vector<int> &values, int bins);
