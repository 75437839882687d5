// Needs 64 registers for one instruction, and its launch bounds allow 32.
#define R4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
__global__ void __launch_bounds__(1024, 2) multiply(float *x, unsigned long long a)
{
    float d[32] = {};
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,"
                 "%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31},%32,%32,1,1,1,0,0;"
                 : R4(0), R4(4), R4(8), R4(12), R4(16), R4(20), R4(24), R4(28) : "l"(a));
    for (int i = 0; i < 32; i++) x[i] = d[i];
}
