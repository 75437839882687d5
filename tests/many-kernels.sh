# shellcheck shell=bash
# A small likeness of a large library such as ggml: templates whose forms trap or need more registers on some targets,
# and tests under CTest that choose among them by the GPU. Source this after own-build.sh and light.sh.

# many_kernels FOLDER. Its tests take `stray` and `wide` from $MISTAKE, and then launch what a T4 cannot run.
many_kernels() {
    write "$1/src/gpu/template-instances/of-every-type-and-size/attention.cu" <<'EOF'
#ifdef __CUDA_ARCH__
#define ARCH __CUDA_ARCH__
#else
#define ARCH 0
#endif
#define TRAPS(name, when) \
    template <int N> __global__ void name(int *x) { if (when) asm("trap;"); else *x = N; } \
    template __global__ void name<1>(int *); template __global__ void name<2>(int *);
TRAPS(attend_mma, ARCH < 800) TRAPS(attend_bf16, ARCH < 800) TRAPS(attend_async, ARCH < 800)
TRAPS(attend_tile, ARCH < 800) TRAPS(attend_fp8, ARCH < 890)
#if __CUDA_ARCH__ < 800
__global__ void attend_sink(int *x) {}
#else
__global__ void attend_sink(int *x) { *x = 1; }
#endif
EOF
    write "$1/src/gpu/multiply.cu" <<'EOF'
template <int N> __global__ void multiply(volatile int *x)
{
#if __CUDA_ARCH__ == 750
    int kept[80];
    for (int i = 0; i < 80; i++) kept[i] = x[i];
    for (int i = 0; i < 80; i++) x[i] = kept[79 - i];
#endif
    *x = N;
}
template __global__ void multiply<1>(volatile int *);
template __global__ void multiply<2>(volatile int *);
EOF
    write "$1/ops.c" <<EOF
#include <stdlib.h>
#include <string.h>
#include "$ROOT/tests/standin/launch.h"
int main(int argc, char **argv)
{
    int major = 0;
    const char *mistake = getenv("MISTAKE") ?: "";
    ((int (*)(int *, int, int))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDeviceGetAttribute"))(&major, 75, 0);
    if (!strcmp(argv[1], "multiply"))
        return standin_launch("_Z8multiplyILi1EEvPVi", 128) ||
               standin_launch("_Z8multiplyILi1EEvPVi", !strcmp(mistake, "wide") && major > 7 ? 1024 : 256);
    if (major < 8 && !strcmp(mistake, "stray"))
        return standin_launch("_Z11attend_sinkPi", 32);
    return standin_launch(major < 8 ? "_Z8multiplyILi2EEvPVi" : "_Z10attend_mmaILi1EEvPi", 64);
}
EOF
    printf 'add_test(%s ./ops %s)\n' multiply multiply attend attend >"$1/CTestTestfile.cmake"
    write "$1/archproof.yaml" <<EOF
build: >-
  nvcc ${LIGHT[*]} -gencode arch=compute_75,code=sm_75 -gencode arch=compute_89,code=sm_89
  -gencode arch=compute_90,code=[sm_90,compute_90] -c src/gpu/*.cu src/gpu/*/*/*.cu && ar rc libops.a *.o && cc ops.c -o ops
test: ctest --output-junit "\$ARCHPROOF_JUNIT"
EOF
}
