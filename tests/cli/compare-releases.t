#!/bin/bash
# compare on binaries, folders and packages.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

echo '__global__ void NAME(int *x) { *x = 1; }' >k.cu
nvcc -ptx k.cu
# fatbin FILE ISA KERNEL TARGET...: made by nvcc's own tools, without its slow front end.
fatbin() {
    local target arch images=()
    for target in "${@:4}"; do
        arch=${target#*_}
        sed "s/^\.version .*/.version $2/; s/^\.target .*/.target sm_$arch/; s/_Z4NAMEPi/$3/" k.ptx >"compute_$arch"
        [[ $target == compute_* ]] || ptxas -arch="$target" "compute_$arch" -o "$target"
        images+=("--image3=kind=$([[ $target == sm_* ]] && echo elf || echo ptx),sm=$arch,file=$target")
    done
    fatbinary -64 --create="$1" "${images[@]}"
}
fatbin wide 9.0 one sm_75 sm_80 sm_90 compute_90
fatbin ampere 9.0 one sm_80 sm_90 compute_90
fatbin jit 9.0 one sm_75 sm_80 compute_80
fatbin ptx 9.2 one compute_90
fatbin old-ptx 9.0 one compute_90
fatbin no-ptx 9.0 one sm_75 sm_80 sm_90
fatbin hopper 9.0 two sm_90a
fatbin three-wide 9.0 three sm_75 sm_80 sm_90 compute_90
fatbin three-ampere 9.0 three sm_80 sm_90 compute_90

# gate NAME STATUS CHANGES OLD NEW OPTION...
gate() {
    run archproof compare --format json "${@:4}"
    is "$1" "$status $(jq -r '[.changes[] | select(.change != "kernel") | "\(.change) \(.gpus | join(","))"] | join("; ")' <<<"$out")" "$2 $3"
}
gate "the same" 0 "" wide wide
gate "a release that drops Turing" 1 "gpu-lost 7.5" wide ampere
gate "the reverse" 0 "gpu-gained 7.5" ampere wide
gate "--require leaves it out" 0 "gpu-lost 7.5" wide ampere --require 8.0+
gate "from a cubin to the JIT" 0 "to-jit 9.0; gpu-gained 8.7" wide jit
gate "which --no-jit counts as lost" 1 "gpu-lost 9.0" wide jit --no-jit
gate "newer PTX loses drivers" 1 "driver-lost 9.0,10.0,10.3,11.0,12.0,12.1" old-ptx ptx
has "from one to another" "$out" "oldest driver 580 -> 595"
gate "but none that is promised" 0 "driver-lost 9.0,10.0,10.3,11.0,12.0,12.1" old-ptx ptx --driver 595
gate "no PTX loses the future" 1 "gpu-lost 10.0,10.3,10.7,11.0,12.0,12.1; gpu-lost future" wide no-ptx
cat wide three-wide hopper >holed
cat wide three-ampere hopper >more-holed
gate "a hole that was there does not hide a new one" 1 "gpu-lost 7.5" holed more-holed
has "whose kernel is named" "$out" "three no longer loads"
gate "the same hole is no loss" 0 "" holed holed
fatbin four-wide 9.0 four sm_75 sm_80 sm_90 compute_90
cat ampere three-ampere hopper four-wide >twice-holed
cat holed four-wide >once-holed

# says NAME DETAILS OLD NEW OPTION...: each change's file and words.
says() {
    run archproof compare --format json "${@:3}"
    is "$1" "$(jq -r '[.changes[] | "\(if .regression then "!" else "" end)\(.file): \(.detail)"] | join("; ")' <<<"$out")" "$2"
}
says "several are counted" "!twice-holed: one and 1 more kernels no longer load" once-holed twice-holed
says "a gain" "wide: no -> cubin" ampere wide
says "an older driver is a gain" "old-ptx: oldest driver 595 -> 580" ptx old-ptx
gate "back to a cubin" 0 "gpu-lost 8.7; to-cubin 9.0" jit wide --require 9.0
gate "--require from a GPU on has that GPU" 1 "gpu-lost 7.5" wide ampere --require 7.5+
gate "more code passes" 0 "gpu-gained 7.5" ampere wide --fail-on size --threshold 90
gate "unless it passes the threshold" 1 "size ; gpu-gained 7.5" ampere wide --fail-on size
run archproof compare --format json ampere wide --fail-on size
is "by the bytes of its images" "$(jq -r '.changes[0].detail' <<<"$out")" \
    "$(jq '.code_bytes | [.[]] | 100 * (.[1] / .[0] - 1)' <<<"$out" | xargs printf 'device code %+.1f%%')"
is "and the files have their sizes" "$(jq '.file_bytes[]' <<<"$out")" "$(stat -c %s ampere wide)"

# release NAME FILE=FATBIN...: a wheel.
release() {
    local pair
    rm -rf pkg "$1" && mkdir pkg
    for pair in "${@:2}"; do cp "${pair#*=}" "pkg/${pair%=*}"; done
    zip -qr "$1" pkg
}
release old.whl liba.so.1.0=wide libb.cpython-311-x86_64-linux-gnu.so=ampere
release new.whl liba.so.1.1=wide libb.cpython-312-x86_64-linux-gnu.so=ampere
gate "files match across versions" 0 "" old.whl new.whl
gate "and between a package and a folder" 0 "" old.whl pkg
release new.whl liba.so.1.1=ampere libb.abi3.so=wide
gate "one file's gain does not hide another's loss" 1 "gpu-lost 7.5; gpu-gained 7.5" old.whl new.whl
run archproof compare old.whl new.whl
is "the verdict comes first" "${out%%$'\n'*}" "Regression. GPUs lost: 7.5 (Turing)."
has "and the size is told" "$out" "Device code: "
archproof compare old.whl new.whl --format tap >out.tap
run prove --exec cat out.tap
has "prove reads the TAP" "$out" "Failed 2/3"
release new.whl liba.so.1.1=wide
run archproof compare old.whl new.whl
is "a file that is gone" "$status $(grep -c 'the file is gone' <<<"$out")" "1 2"
gate "unless it is excluded" 0 "" old.whl new.whl --exclude 'libb*'
release new.whl liba.so.1.1=wide libb.so=ampere libc.so=hopper
run archproof compare old.whl new.whl
has "a new file that loads on less" "$status ${out%%$'\n'*}" "1 Regression. GPUs lost: 8.0, 8.6, 8.9, 10.0 and later"
release old.whl lib_cuda118.so=wide lib_cuda126.so=ampere
release new.whl lib_cuda126.so=ampere lib_cuda130.so=wide
gate "a variant may give way to another" 0 "" old.whl new.whl
release new.whl lib_cuda126.so=ampere lib_cuda130.so=ampere
gate "but not take a GPU with it" 1 "gpu-lost 7.5" old.whl new.whl
notes() { jq -r '.notes | join(" ")' <<<"$out"; }
is "both are noted" "$(notes)" "lib_cuda118.so is gone; the best of its variants stands in for it. lib_cuda130.so is new."
release old.whl lib_cuda1.so=ptx lib_cuda2.so=old-ptx lib_cuda3.so=ptx
release new.whl lib_cuda2.so=old-ptx lib_cuda3.so=ptx lib_cuda4.so=hopper
says "a new variant may offer less, and an old one's drivers are kept by the best" "" old.whl new.whl
release new.whl lib_cuda2.so=old-ptx lib_cuda3.so=ptx lib_cuda4.so=no-ptx
gate "what a new variant adds is a gain" 0 "gpu-gained 7.5,8.0,8.6,8.9" old.whl new.whl

release old.whl a.so=wide b.so=ampere
release new.whl c.so=ampere d.so=wide
gate "files that match none are compared as a whole" 0 "" old.whl new.whl
has "which is said" "$(notes)" "2 old files and 2 new ones have no match by name"
release new.whl c.so=no-ptx d.so=wide
gate "by the worst of each side" 1 "gpu-lost 10.0,10.3,10.7,11.0,12.0,12.1; gpu-lost future; gpu-gained 7.5" old.whl new.whl
release new.whl a.so=wide b.so=ampere c.so=wide
gate "a new file gains nothing, but counts in the size" 1 "size " old.whl new.whl --fail-on size
is "of all files, and has no note" "$(jq -r '.changes[].file' <<<"$out")$(notes)" "all files"
release new.whl a.so=wide b.so=ampere c.so=no-ptx
run archproof compare old.whl new.whl --format json
has "a new file's loss says that it is new" "$out" "JIT -> no: a new file; "
run archproof compare old.whl new.whl --format json --exclude 'c.*'
is "what is excluded is noted" "$status $(notes)" "0 Not compared: files that match c.*."

run archproof compare wide "$(type -P ls)"
has "a release that lost its device code" "$status $out" "1 Regression"

refuses "an old release with no device code" 2 "nothing to lose" archproof compare "$(type -P ls)" wide
refuses "a gate that covers nothing" 2 "a GPU in --require" archproof compare wide wide --require 7.0
head -c 300 old.whl >cut.whl
refuses "a damaged package" 2 "cut.whl: " archproof compare old.whl cut.whl
echo '{"type":"run","format":1}' >run.jsonl
refuses "results against a binary" 2 "run.jsonl: it is a results file" archproof compare run.jsonl wide
refuses "an option for binaries, on results" 2 "not for results" archproof compare run.jsonl run.jsonl --exclude x
finish
