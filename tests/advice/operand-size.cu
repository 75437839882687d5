// CUDA 12.9's st.bulk wants its size in 64 bits. Later toolkits also take 32.
__global__ void zero(unsigned address, unsigned bytes)
{
    asm volatile("st.bulk.weak.shared::cta [%0], %1, 0;" ::"r"(address), "r"(bytes));
}
