#!/bin/bash
# Each kernel's figures, in results and in binaries, held against ptxas's own report.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

cat >k.cu <<'END'
#include <assert.h>
template <int N> __device__ void mix(float *x) {
    float a[N];
    for (int i = 0; i < N; i++) a[i] = x[i * 999 + threadIdx.x];
#pragma unroll 1
    for (int j = 0; j < x[0]; j++)
#pragma unroll
        for (int i = 0; i < N; i++) a[i] = a[i] * a[(i + 1) % N] + j;
    for (int i = 0; i < N; i++) x[i * 999 + threadIdx.x] = a[i];
}
__global__ void largest(float *x) { mix<130>(x); }
template <class T, int M> __global__ void grows(T *x) {
#if __CUDA_ARCH__ == 900
    mix<M == 2 ? GROWS : 4>(x);
#else
    mix<4>(x);
#endif
}
template __global__ void grows<float, 1>(float *);
template __global__ void grows<float, 2>(float *);
__global__ void __launch_bounds__(1024) spills(float *x) { mix<SPILLS>(x); }
__global__ void tile(int *x) { __shared__ int s[100]; s[*x] = 1; __syncthreads(); *x = s[1]; }
__global__ void tile(float *x) {
#if __CUDA_ARCH__ >= FROM
    *x = 1;
#else
    ELSE;
#endif
}
END

# version NAME GROWS SPILLS FROM ELSE: results, and a fatbin from plain nvcc. Its PTX must not hide its cubins.
version() {
    printf '#define GROWS %s\n#define SPILLS %s\n#define FROM %s\n#define ELSE %s\n' "${@:2}" >sizes.h
    archproof build k.cu --arch 'sm_80 sm_90' -o "$1.jsonl" -- -include sizes.h >"$1.report" 2>&1
    nvcc -fatbin -include sizes.h -gencode arch=compute_80,code=sm_80 \
        -gencode 'arch=compute_90,code=[sm_90,compute_90]' -Xptxas -v k.cu -o "$1.fatbin" 2>"$1.ptxas"
}
version old 4 4 0 ''
version heavy 80 80 0 ''
version empty 4 4 900 ''

kernels() { cells "$1" "select(.target == \"sm_90\") | .build.kernels[] | $2"; }
is "kernels have their template arguments, and overloads their parameters" "$(kernels old.jsonl .name | paste -sd';')" \
    "grows<float, 1>;grows<float, 2>;largest;spills;tile(float*);tile(int*)"
is "their registers are ptxas's" "$(kernels heavy.jsonl .registers)" "$(sed -n '/sm_90/,$p' heavy.ptxas | grep -oP 'Used \K\d+' | sort)"
is "and so is shared memory" "$(kernels old.jsonl '.shared_bytes // empty')" 400
registers=$(kernels heavy.jsonl 'select(.name == "grows<float, 2>").registers')
block=$((65536 / ((registers + 7) / 8 * 8) / 128 * 128))
has "a run warns of a target with a smaller block" "$(<heavy.report)" \
    "grows<float, 2> uses $registers registers for this target, so a block can have $block threads, but 1024 for sm_80"
lacks "and of no other kernel" "$(<heavy.report)" "grows<float, 1>"

cat >instances.cu <<'END'
#if __CUDA_ARCH__ >= 900
#define BODY *x = 1;
#else
#define BODY
#endif
template <int N> __global__ void fill(int *x) { BODY }
__global__ void fill_all(int *x) { BODY }
void *kept[] = {(void *)fill<1>, (void *)fill<2>, (void *)fill<3>};
END
archproof build instances.cu --arch 'sm_80 sm_90' -o instances.jsonl &>/dev/null
is "a template's instances share a warning" "$(cells instances.jsonl 'select(.target == "sm_80").warning')" \
    "kernel fill<1> is empty for this target, but not for sm_90 (and 2 more of that template)
kernel fill_all is empty for this target, but not for sm_90"

# gate NAME STATUS OLD NEW OPTION...
gate() {
    run archproof compare "$3.$kind" "$4.$kind" "${@:5}"
    exits "$kind: $1" "$2"
}
for kind in jsonl fatbin; do
    gate "more registers are shown, and pass" 0 old heavy
    ok "$kind: though another kernel has the file's most" grep -qE "grows<float, 2>.*registers [0-9]+ -> $registers, .*largest block 1024 -> $block" <<<"$out"
    gate "a smaller block fails with --fail-on" 1 old heavy --fail-on block-size
    gate "but not on other GPUs" 0 old heavy --fail-on block-size --require 8.0
    gate "so does a kernel that starts to spill" 1 old heavy --fail-on spills --require 8.0
    gate "and code that grows" 1 old heavy --fail-on size
    gate "the reverse passes" 0 heavy old --fail-on block-size,spills,size
    gate "a kernel that is now empty is lost" 1 old empty
    ok "$kind: by name" grep -qE 'tile\(float\*\).*is now empty' <<<"$out"
    gate "for the GPUs that load that target" 1 old empty --require 8.6
    gate "and no others" 0 old empty --require 9.0
    gate "one that stays empty is not" 0 empty empty
done

kind=cubin
for body in 'old:*x = 1' 'trap:printf("no"); __trap()' 'assert:assert(false)' 'check:assert(*x)'; do
    printf '#include <assert.h>\n#include <stdio.h>\n__global__ void k(int *x) { %s; }\n' "${body#*:}" >one.cu
    nvcc -cubin -arch=sm_120 one.cu -o "${body%%:*}.cubin"
done
gate "machine code that only traps is lost" 1 old trap
has "and said to" "$out" "now only traps"
gate "as is a failed assertion" 1 old assert
gate "but not one that checks memory" 0 old check
if with_conda "CUDA 12.0"; then
    echo '__global__ void k(int *x) { __trap(); }' >one.cu
    "$(nvcc_of 12.0)" -ptx one.cu
    "$(nvcc_of 12.0)" -cubin -arch=sm_90 one.ptx -o early.cubin
    nvcc -cubin -arch=sm_90 one.ptx -o late.cubin
    gate "an older ptxas writes a trap in another way" 0 early late --driver 580
fi
finish
