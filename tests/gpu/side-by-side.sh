#!/bin/bash
# Runs that go together share the real GPU and the host. What fails for that reason passes alone, and what is wrong
# stays wrong. It needs a Hopper GPU, for the sizes below.
# shellcheck source=tests/gpu/lib.sh
. "$(dirname "$0")/lib.sh"
if [[ $cubin != sm_90 ]]; then
    echo '1..0 # SKIP the GPU is no 9.0'
    exit
fi

mkdir project
cat >project/t.cu <<'EOF'
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

__global__ void answer(int *out)
{
    *out = 1;
#if __CUDA_ARCH__ >= 800
    *out = 2;
#endif
}

// t WHAT [STATUS]: holds 45 GiB or a lock for some seconds, and exits with STATUS if another run has it.
int main(int, char **argv)
{
    int *out, got;
    void *held;
    if (cudaMalloc(&out, sizeof got))
        return 2;
    answer<<<1, 1>>>(out);
    if (cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost))
        return 2;
    if (!strcmp(argv[1], "memory"))
        return cudaMalloc(&held, 45ull << 30) ? atoi(argv[2]) : sleep(4);
    if (!strcmp(argv[1], "lock"))
        return mkdir(getenv("LOCK"), 0700) ? atoi(argv[2]) : sleep(4) || rmdir(getenv("LOCK"));
    return got != 2;
}
EOF
printf 't: t.cu\n\tnvcc -gencode arch=compute_75,code=sm_75 -arch=sm_90 t.cu -o t\n' >project/Makefile
export LOCK=$PWD/lock

# try GPUS TEST...: runs each as a test of CTest, which is skipped by status 77.
try() {
    local test
    for test in "${@:2}"; do
        echo "add_test(${test%% *} ./t $test)"
        echo "set_tests_properties(${test%% *} PROPERTIES SKIP_RETURN_CODE 77)"
    done >project/CTestTestfile.cmake
    # shellcheck disable=SC2016 # The command's shell expands it.
    run archproof run project -j4 --as "$1" --test 'ctest --output-junit "$ARCHPROOF_JUNIT"' -o r.jsonl
    printf '%s\n' "$err" | sed 's/^/# /'
}
# outcomes TEST: natively, then as each GPU.
outcomes() { grep -F "\"kernel\":\"(test) $1\"" r.jsonl | grep -oP '"outcome":"\K[^"]+' | xargs; }

try H100,H200 'memory 1'
is "a test that others left no memory passes alone" "$status $(outcomes memory)" "0 passed passed passed"
has "and the reason is told" "$err" "one at a time"
try H100,H200 'memory 77'
is "and so does one that skips itself for that" "$status $(outcomes memory)" "0 passed passed passed"

try T4,H100 'lock 1' answer
is "a test that found a lock taken passes alone" "$(outcomes lock)" "passed passed passed"
has "and that is told" "$err" "did not recur alone"
is "while a wrong answer stays wrong" "$status $(outcomes answer)" "1 passed wrong passed"
try T4,H100 'lock 77'
is "a test that skipped itself for the lock runs alone" "$status $(outcomes lock)" "0 passed passed passed"
finish
