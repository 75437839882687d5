#!/bin/bash
# `archproof run` on the stand-in driver: real nvcc builds, whose images that driver accepts or refuses.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/standin.sh
. "$ROOT/tests/standin.sh"

cp "$ROOT/tests/standin/launch.h" .
cat >program.cu <<'EOF'
#include <stdio.h>
#include <stdlib.h>
#include "launch.h"
__global__ void work(int *out) { *out = 1; }
int main() { standin_launch("work", 32); puts("from the program"); return atoi(getenv("STATUS")); }
EOF
outcomes='"\(.gpu) \(.target) \(.outcome) \(.cause) \(.verdict)"'
try() { run standin archproof run program.cu --toolkit 13.0 --arch 'sm_80 compute_90' -o out.jsonl "$@"; }
export STATUS=0

STANDIN_GPUS=A100:80,H100:90,A100:80 try
exits 'refusals that the load rules predict are fine' 0
is 'each model takes its own images' "$(cells out.jsonl "$outcomes")" "A100 compute_90 no-load no-image expected-failure
A100 sm_80 passed null ok
H100 compute_90 passed null ok
H100 sm_80 no-load no-image expected-failure"

export STANDIN_GPUS=H100:90
STANDIN_CUDA=12040 try
is 'an old driver refuses new PTX' "$(cells out.jsonl 'select(.target == "compute_90") | .cuda_error')" 222

STATUS=5 try
exits 'a wrong answer fails the run' 1
has 'with what the program printed' "$(cells out.jsonl 'select(.outcome == "wrong") | .diagnostic')" 'from the program'

STATUS=77 try --require-gpu
exits 'a skip is no pass' 1

try -- -rdc=true
is 'relocatable code is loaded too' "$(cells out.jsonl "$outcomes")" "H100 compute_90 passed null ok
H100 sm_80 no-load no-image expected-failure"

STANDIN_GPUS=A100:80,H100:90 STANDIN_VISIBLE=1 try
is 'hidden GPUs are left alone' "$(cells out.jsonl .gpu | uniq)" H100

STANDIN_INIT=34 try
exits 'a stub is no driver' 0
has 'and is named' "$out$err" 'is a stub'
is 'so nothing passes' "$(cells out.jsonl .outcome | uniq)" built

for fault in STANDIN_INIT=803 STANDIN_INIT=crash STANDIN_CONTEXT=46; do
    refuses "$fault" 3 'the CUDA driver failed to' \
        standin "$fault" archproof run program.cu --toolkit 13.0 --arch 'sm_80 compute_90' -o out.jsonl
done

mkdir old && cp "$BUILD/standin/blas-1/libcustandin.so" old/libcuda.so.1
LD_LIBRARY_PATH=$PWD/old refuses 'a driver without the calls' 3 'too old' archproof archs native

refuses 'a worker started by hand' 2 "archproof's own use" archproof __worker 3>&-
finish
