#!/bin/bash
# Shows, in TAP, that each corpus kernel which suits the first GPU passes, fails when its output is spoiled, and
# is clean under compute-sanitizer. It uses plain nvcc and none of the harness.
#
# usage: tests/gpu/sanitize-corpus.sh [KERNEL...]
#   TOOLS  compute-sanitizer's tools to run (default: memcheck racecheck synccheck)
#   WORK   a folder in which to keep the binaries and logs (default: a temporary one)
set -euo pipefail
cd "$(dirname "$0")/../.."

TOOLS=${TOOLS:-memcheck racecheck synccheck}
if [[ -z ${WORK:-} ]]; then
    WORK=$(mktemp -d)
    trap 'rm -rf "$WORK"' EXIT
fi
mkdir -p "$WORK"
arch=$(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader | tr -d .)
((arch < 90)) || arch+=a
export CUDA_DEVICE_ORDER=PCI_BUS_ID # as nvidia-smi numbers them

declared() {
    sed -n "s|^// $2: ||p" "kernels/$1.cu"
}

build() {
    local kernel=$1 binary=$2 flags library
    read -ra flags <<<"$(declared "$kernel" flags)"
    [[ ${flags[*]} == *-cudart* ]] || flags+=(-cudart shared)
    if [[ ${flags[*]} == *-dlto* ]]; then
        flags+=("-arch=sm_${arch%a}")
    else
        flags+=(-gencode "arch=compute_$arch,code=sm_$arch")
    fi
    for library in $(declared "$kernel" libraries); do
        flags+=("-l$library")
    done
    nvcc -shared -lineinfo -Xcompiler -fPIC -Ikernels/include "kernels/$kernel.cu" "${flags[@]}" -o "$binary"
}

# Prints a TAP line without its number.
try() {
    local kernel=$1 stem=$WORK/${1//\//-} status=0 tool clean=
    if ! build "$kernel" "$stem.so" >"$stem.log" 2>&1; then
        # Whether such a failure is the declared one is for `archproof build` to say.
        if declared "$kernel" needs | grep -qE 'arch|toolkit|library'; then
            echo "ok - $kernel # SKIP does not build for sm_$arch"
        else
            echo "not ok - $kernel does not build"
        fi
        return
    fi
    "$WORK/drive-kernel" "$stem.so" >"$stem.log" 2>&1 || status=$?
    case $status in
    0) ;;
    77) echo "ok - $kernel # SKIP $(<"$stem.log")" && return ;;
    *) echo "not ok - $kernel fails its steps" && return ;;
    esac
    for tool in $TOOLS; do
        if compute-sanitizer --tool "$tool" --error-exitcode 1 "$WORK/drive-kernel" "$stem.so" >"$stem.log" 2>&1; then
            clean+=" $tool"
        elif ! grep -q 'Dynamic Parallelism is not supported by the selected tool' "$stem.log"; then
            echo "not ok - $kernel under $tool" && return
        fi
    done
    echo "ok - $kernel passes, fails when spoiled, and is clean under${clean:- no tool}"
}

kernels=("$@")
(($#)) || mapfile -t kernels < <(find kernels -name '*.cu' | sed 's|^kernels/||; s|\.cu$||' | sort)
nvcc -cudart shared -Ikernels/include tests/gpu/drive-kernel.c -ldl -o "$WORK/drive-kernel"

for kernel in "${kernels[@]}"; do
    (($(jobs -rp | wc -l) < $(nproc))) || wait -n
    try "$kernel" >"$WORK/${kernel//\//-}.tap" &
done
wait

echo "1..${#kernels[@]}"
failed=0
for kernel in "${kernels[@]}"; do
    stem=$WORK/${kernel//\//-}
    cat "$stem.tap"
    if ! grep -q '^ok' "$stem.tap"; then
        head -n 20 "$stem.log" | sed 's/^/# /'
        failed=1
    fi
done
exit "$failed"
