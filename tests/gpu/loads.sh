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

# The three cells have the same PTX, and the driver's cache is on for their timings.
printf 'kernels: cub/device-reduce\narch: %s\nflags: [-DCOPY=1, -DCOPY=2, -DCOPY=3]\n' "$ptx" >same.yaml
run archproof run same.yaml -o same.jsonl
read -r least _ most < <(grep -o '"load_ms":[0-9]*' same.jsonl | cut -d: -f2 | sort -n | paste -s)
timing=$(grep -o '"wall_ms":[0-9]*' same.jsonl | cut -d: -f2 | sort -n | head -n 1)
echo "# first launches take $least to $most ms, and a timing $timing"
ok 'every check compiles its PTX' test $((least * 3)) -gt "$most"
ok 'and no timing does' test "$timing" -lt "$least"

cp "$ROOT/tests/cases/arch-guard-silent.cu" guard.cu
for flag in -rdc=false -rdc=true; do
    run archproof run guard.cu --arch "sm_75 compute_75 compute_80 $cubin" -o guard.jsonl -- "$flag"
    show
    is "$flag: a program whose kernel is empty is wrong" "$(field guard.jsonl guard.cu compute_75 outcome)" wrong
    is "$flag: with its body it passes" "$(field guard.jsonl guard.cu "compute_80|$cubin" outcome)" passed
    is "$flag: a refusal comes from the driver" "$(field guard.jsonl guard.cu sm_75 cuda_error)" 209
done
finish
