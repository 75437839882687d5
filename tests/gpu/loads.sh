#!/bin/bash
# Each target runs as itself, or is refused as the load rules say. Needs a GPU of compute capability 8.0 or more.
# shellcheck source=tests/gpu/lib.sh
. "$(dirname "$0")/lib.sh"

run archproof run --arch every -o quick.jsonl
show
exits 'the quick matrix has no unexpected verdict' 0
is 'a cubin passes' "$(field quick.jsonl 'atomics/.*|libraries/.*' "$cubin" outcome)" passed
is 'PTX runs as its own arch' "$(field quick.jsonl 'cub/.*' compute_75 ran_arch)" 750
is 'an old cubin is refused' "$(field quick.jsonl 'cub/.*' sm_75 cuda_error)" 209

run archproof run --kernel 'runtime/*' --arch "sm_75 compute_75 $cubin $ptx" -o runtime.jsonl
show
exits 'the runtime kernels have no unexpected verdict' 0
is 'they pass as cubin and as PTX' "$(field runtime.jsonl '.*' "$cubin|$ptx" outcome)" passed

cp "$ROOT/tests/cases/arch-guard-silent.cu" guard.cu
for flag in -rdc=false -rdc=true; do
    run archproof run guard.cu --arch "sm_75 compute_75 compute_80 $cubin" -o guard.jsonl -- "$flag"
    show
    is "$flag: a program whose kernel is empty is wrong" "$(field guard.jsonl guard.cu compute_75 outcome)" wrong
    is "$flag: with its body it passes" "$(field guard.jsonl guard.cu "compute_80|$cubin" outcome)" passed
    is "$flag: a refusal comes from the driver" "$(field guard.jsonl guard.cu sm_75 cuda_error)" 209
done
finish
