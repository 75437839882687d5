#!/bin/bash
# `compare` raises no false alarm over repeats of a run, and always catches a kernel given 7% more work.
# shellcheck source=tests/gpu/lib.sh
. "$(dirname "$0")/lib.sh"
REPEATS=20

cat >timed.yaml <<EOF
kernels: [memory/copy, warp/reduce-sum, 'cub/*', 'thrust/*',
    libraries/cublas-sgemm, libraries/cufft-complex, libraries/cusolver-lu]
sources: [scale-*.cu]
arch: $cubin
EOF
for size in 32 256; do
    printf '#define MEBIBYTES %d\n#include "scale.cu"\n' "$size" >"scale-$size.cu"
done
printf '#define MEBIBYTES 256\n#define MAY_GROW\n#include "scale.cu"\n' >scale-more.cu

run archproof build timed.yaml --bundle bundle -o built.jsonl
exits 'the kernels build' 0
run archproof run bundle -o base.jsonl
show
exits 'they pass' 0
ok 'at least 10 others are timed' test "$(grep -c median_ms base.jsonl)" -gt 10

# One run serves both purposes, since only scale-more.cu heeds the variable.
alarms=0 catches=0
for ((i = 1; i <= REPEATS; i++)); do
    EXTRA_PERCENT=7 run archproof run bundle -o "repeat-$i.jsonl"
    run archproof compare base.jsonl "repeat-$i.jsonl" --format tap
    failures=$(grep '^not ok' <<<"$out")
    if [[ $status == 1 ]] && contains "$failures" scale-more.cu; then catches=$((catches + 1)); fi
    if grep -v scale-more.cu <<<"$failures" | sed -n 's/^not/# not/p' | grep .; then alarms=$((alarms + 1)); fi
done
is "no false alarm in $REPEATS comparisons" "$alarms" 0
is "the slowdown is caught $REPEATS times" "$catches" "$REPEATS"
[[ -z ${KEEP_RESULTS-} ]] || cat base.jsonl repeat-*.jsonl >"$KEEP_RESULTS"
finish
