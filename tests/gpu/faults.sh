#!/bin/bash
# A kernel that fails on the device costs one cell, and the cells after it pass.
# shellcheck source=tests/gpu/lib.sh
. "$(dirname "$0")/lib.sh"

faults=(trap:crashed out_of_bounds:crashed endless:timeout wrong_answer:wrong device_reset:passed)
for i in "${!faults[@]}"; do
    printf '#define FAULT %s\n#include "faulty.cu"\n' "${faults[i]%:*}" >"$i-fault.cu"
    printf '#define FAULT none\n#include "faulty.cu"\n' >"$i-sound.cu"
done
printf '#define MEBIBYTES 64\n#define UNDECLARED_WAIT\n#include "scale.cu"\n' >9-waits.cu

run archproof run [0-9]-*.cu --arch "$cubin" --timeout 3 -o faults.jsonl
show
exits 'the faults are unexpected' 1
for i in "${!faults[@]}"; do
    is "${faults[i]}" "$(field faults.jsonl "$i-fault.cu" "$cubin" outcome)" "${faults[i]#*:}"
done
is 'the others pass' "$(field faults.jsonl '.-sound.cu' "$cubin" outcome)" passed
is 'and at the first try' "$(field faults.jsonl '.-sound.cu' "$cubin" verdict)" ok
is 'an undeclared wait is still timed' "$(field faults.jsonl 9-waits.cu "$cubin" processes)" 3
has 'and is named' "$(field faults.jsonl 9-waits.cu "$cubin" warning)" 'waits for the device'

# A neighbour that keeps a context open until its input ends.
printf '#include <stdio.h>\nint main() { cudaFree(0); puts("up"); fflush(stdout); getchar(); }\n' >neighbour.cu
nvcc neighbour.cu -o neighbour
coproc ./neighbour
read -r _ <&"${COPROC[0]}"
printf '#define MEBIBYTES 64\n#include "scale.cu"\n' >shared.cu
run archproof run shared.cu --arch "$cubin" -o shared.jsonl
echo >&"${COPROC[1]}"
wait
is 'a neighbour on the GPU is noted' "$(field shared.jsonl shared.cu "$cubin" gpu_busy)" true
finish
