#!/bin/bash
# The recipe in docs/other-gpus.md: under compute-sanitizer, a race in a kernel's Turing path is found as a T4, and
# not natively.
# shellcheck source=tests/gpu/lib.sh
. "$(dirname "$0")/lib.sh"
if [[ $cubin == sm_7* ]] || ! command -v compute-sanitizer >/dev/null; then
    echo '1..0 # SKIP it needs compute-sanitizer, and a GPU from 8.0 on'
    exit
fi

mkdir project
cat >project/t.cu <<'EOF'
__global__ void reverse(int *out)
{
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
#if __CUDA_ARCH__ >= 800
    __syncthreads();
#endif
    out[threadIdx.x] = tile[63 - threadIdx.x];
}

// It does not look at the answer, so only the sanitizer can fail it.
int main()
{
    int *out;
    if (cudaMalloc(&out, 64 * sizeof(int)))
        return 2;
    reverse<<<1, 64>>>(out);
    return cudaGetLastError() || cudaDeviceSynchronize() ? 2 : 0;
}
EOF
printf 't: t.cu\n\tnvcc -lineinfo -gencode arch=compute_75,code=sm_75 -gencode arch=%s,code=%s t.cu -o t\n' \
    "$ptx" "$cubin" >project/Makefile

# outcome GREP_OPTION...: of the test as a T4, or with -v of the native one.
outcome() { grep '"kind":"test-command"' race.jsonl | grep "$@" '"product":"T4"' | grep -oP '"outcome":"\K[^"]+' | tail -n 1; }

run archproof run project --as T4 --test 'compute-sanitizer --tool racecheck --error-exitcode 1 ./t' -o race.jsonl
show
exits "the run fails" 1
is "natively there is no race" "$(outcome -v)" passed
ok "as a T4 the test fails" grep -qxE 'wrong|crashed' <<<"$(outcome)"
ok "and its log has the race" grep -rqE 'Race reported between' race.logs
finish
