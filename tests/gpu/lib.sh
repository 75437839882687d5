# shellcheck shell=bash
# For the tests that need a GPU (`make check-gpu`). GPU hosts are often bare, so these need no jq.
users_gpus=${CUDA_VISIBLE_DEVICES-unset}
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
export CUDA_VISIBLE_DEVICES=$users_gpus
[[ $users_gpus != unset ]] || unset CUDA_VISIBLE_DEVICES
cp "$ROOT"/tests/gpu/kernels/* .

# field RESULTS KERNEL TARGET NAME: one field's distinct values, in the cells whose key matches the patterns.
field() {
    grep -E "\"kernel\":\"($2)\"" "$1" | grep -E "\"target\":\"($3)\"" | grep '"type":"cell"' |
        sed -nE "s/.*\"$4\":\"?([^\",}]*).*/\1/p" | sort -u | paste -sd ' '
}

# show: what the last `run` printed, as TAP comments.
show() { printf '%s\n' "$out" | sed 's/^/# /'; }

if ! cubin=$(archproof archs native --ptx none) || [[ $cubin == *' '* ]]; then
    echo 'Bail out! These tests need exactly one GPU model; choose one with CUDA_VISIBLE_DEVICES.'
    exit 1
fi
# shellcheck disable=SC2034
ptx=compute_${cubin#sm_}
