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
finish
