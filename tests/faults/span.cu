// Uses std::span, which needs C++20.
#include <span>
int first(std::span<int> x) { return x[0]; }
