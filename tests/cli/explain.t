#!/bin/bash
# explain, on made-up results.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/records.sh
. "$ROOT/tests/records.sh"

slip='k.cu(3): error: identifier "x" is undefined'
# guard NAME TEST TARGET...: a target with a leading ! fails.
guard() {
    local target
    for target in "${@:3}"; do
        if [[ $target == '!'* ]]; then failed k 12.9.86 "${target:1}" "$slip"; else cell k 12.9.86 "$target" built; fi
    done | results guard.jsonl
    is "$1" "$(archproof explain guard.jsonl | sed -n 's/.* #if //p')" "$2"
}
guard "a lowest arch" '__CUDA_ARCH__ >= 610' '!sm_52' '!compute_60' sm_61 sm_90 sm_90a
guard "a highest arch" '(defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700)' sm_60 '!sm_70' '!sm_90a'
guard "a range" '(__CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 1000)' '!sm_75' sm_80 sm_90 '!sm_100'
guard "one form" 'defined(__CUDA_ARCH_FEAT_SM90_ALL)' '!sm_80' '!sm_90' sm_90a '!sm_100' '!sm_100a'
guard "a family" '__CUDA_ARCH_FAMILY_SPECIFIC__ == 1000' '!sm_100' sm_100f '!sm_120f'
guard "none if nothing works" '' '!sm_80'

max='max.cu(7): error: namespace "cub" has no member "Max"'
{
    for target in sm_80 compute_80; do
        failed max.cu 13.0.88 $target "$max"$'\n  cub::Max()\n       ^' "\"command\":\"nvcc -c max.cu -arch=$target\""
        cell max.cu 12.4.131 $target built
        cell max.cu 12.9.86 $target built
    done
    failed new.cu 12.4.131 sm_80 'new.cu(5): error: namespace "cuda" has no member "maximum" \u001b[2J'
    cell new.cu 12.4.131 sm_80 built '"cub":"2.8.5"'
    for kernel in k{1..200}; do
        cell "$kernel" 13.0.88 sm_70 unsupported
        cell "$kernel" 12.9.86 sm_70 built
        ran "$kernel" 13.0.88 sm_80 no-load '"cuda_error":209,"verdict":"expected-failure"'
        ran "$kernel" 13.0.88 sm_90 passed
    done
    ran racy 13.0.88 sm_90 passed '"first_outcome":"wrong","diagnostic":"sum is 41, not 42"'
    cell mended 13.0.88 sm_90 built '"expected":"build-failed","expected_by":"baseline"'
} | results run.jsonl
run archproof explain run.jsonl
exits "explaining is no failure" 0
ok "hundreds of failures make the few golden entries" diff "$ROOT/tests/results/explain.txt" .out

{
    failed k 12.4.131 sm_75 "$slip" && cell k 12.4.131 sm_80 built && cell k 12.0.76 sm_75 built && cell k 13.0.88 sm_75 built
    failed flag 12.4.131 sm_75 "nvcc fatal   : Unknown option '--compress-mode=size'"
} | results evidence.jsonl
run archproof explain evidence.jsonl
has "other toolkits that build the cell are listed" "$out" "with the older CUDA 12.0.76, and the newer CUDA 13.0.88."
lacks "and then the arch is not given up" "$out" "off the arch list"
has "an unknown flag names the first toolkit that has it" "$out" "Use CUDA 12.8 or later"

selects() { is "$1" "$(archproof explain run.jsonl "$2" | head -n 1)" "$3"; }
selects "a kernel's name selects" max "2 unexpected outcomes, of 1 kind:"
selects "a glob selects" '*.cu' "3 unexpected outcomes, of 2 kinds:"
selects "a cause selects" no-image "200 expected failures, of 1 kind:"
selects "a version selects" 12.9 "Nothing failed in 202 cells."
refuses "a pattern that matches nothing" 2 "matches no cell" archproof explain run.jsonl absent
refuses "no file" 2 "name a results file" archproof explain
echo '__global__ void k() {}' >k.cu
CPATH=/nowhere run archproof build k.cu --toolkit 13.0 --arch sm_70 -o "a run.jsonl"
has "a run with something unexpected points to explain" "$err" "archproof explain 'a run.jsonl'"
has "its notes go to standard error" "$err" "CPATH is ignored"
lacks "and are not repeated in its table" "$out" "CPATH"
has "a later report has them" "$(archproof report "a run.jsonl")" "Note: CPATH is ignored"
finish
