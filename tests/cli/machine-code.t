#!/bin/bash
# A kernel's hash follows its own machine code, and nothing else in its file.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

mkdir here elsewhere
cat >here/k.cu <<'END'
extern "C" __device__ void __assertfail(const char *, const char *, unsigned, const char *, size_t);
#ifdef MORE
__device__ int other[7] = {9, 9};
__constant__ float before[3] = {7, 7, 7};
__global__ void first(int *p) { p[0] = other[p[1]] + before[p[2]] + "text"[p[3]]; }
#endif
__constant__ float table[4] = {1, 2, 3, 4 + EDIT};
__device__ int counter, another;
__device__ __noinline__ float callee(float x) { return x * x + (3 + EDIT); }
namespace {
__device__ int hidden;
__global__ void anonymous(int *p) { hidden = *p; }
}
void launch() { anonymous<<<1, 1>>>(0); }
__global__ void constant(float *p) { *p = table[3] * table[1]; }
__global__ void global(int *p) { *p = EDIT ? another : counter; }
__global__ void calls(float *p) { *p = callee(*p); }
__global__ void literal(double *p) { *p *= 1.23456789 + EDIT * 1e-12; }
__global__ void path(int *p) { __assertfail("", __FILE__, 1, "", 1); }
END
cp here/k.cu elsewhere/renamed.cu

# hashes FILE FLAG...: a line for each kernel and target.
hashes() {
    archproof build "$1" --arch "$archs" "${toolkit[@]}" -o out.jsonl -- "${@:2}" >/dev/null 2>&1
    # shellcheck disable=SC2016
    cells out.jsonl '.target as $t | .build.kernels[] | select(.name != "first") | "\(.name) \($t) \(.code)"'
}
check() {
    local plain
    plain=$(hashes here/k.cu -DEDIT=0 "$@")
    is "$archs $*: each kernel has a hash" "$(grep -c ' [0-9a-f]\{16\}$' <<<"$plain")" $((6 * $(wc -w <<<"$archs")))
    is "which ignores the path, line info and other kernels" \
        "$(hashes elsewhere/renamed.cu -DEDIT=0 -DMORE -lineinfo "$@")" "$plain"
    is "and follows constants, variables, callees and literals" \
        "$(hashes here/k.cu -DEDIT=1 "$@" | comm -12 - <(echo "$plain") | cut -d' ' -f1 | uniq | xargs)" "anonymous path"
}
toolkit=() archs='sm_75 sm_120'
check
if [[ ${ARCHPROOF_EVERY_ARCH:-} ]] && with_conda "CUDA 12.9"; then
    toolkit=(--toolkit 12.9) archs='sm_70 sm_80 sm_90 sm_100'
    check
    archs="sm_61 $archs"
    check -rdc=true
fi
finish
