#!/bin/bash
# Shows, in TAP, that inspect predicts what the first GPU does with programs of mixed cubins and PTX, with the
# JIT and without. It needs nvcc and archproof on PATH. The builds are chosen for an H100, but any GPU will do.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_CACHE_DISABLE=1 # as nvidia-smi numbers them; never an earlier JIT's cubin
IFS=', ' read -r gpu driver < <(nvidia-smi --id=0 --query-gpu=compute_cap,driver_version --format=csv,noheader)

cat >part.cu <<'EOF'
__global__ void KERNEL(int *arch)
{
#ifdef __CUDA_ARCH__
    *arch = __CUDA_ARCH__;
#endif
}

/* The __CUDA_ARCH__ that ran, or 0. */
extern "C" int PART()
{
    int *device, arch = 0;
    if (cudaMalloc(&device, sizeof arch) != cudaSuccess)
        return 0;
    KERNEL<<<1, 1>>>(device);
    if (cudaGetLastError() == cudaSuccess)
        cudaMemcpy(&arch, device, sizeof arch, cudaMemcpyDeviceToHost);
    return arch;
}
EOF
cat >main.c <<'EOF'
#include <stdio.h>
int first(void), second(void);
int main(void)
{
    printf("%d ", first() / 10);
    printf("%d\n", second() / 10);
}
EOF
cc -c main.c

# The targets of a program's first file, those of its second, and other flags.
programs=(
    "sm_80,compute_80 sm_80,compute_80"
    "sm_80,sm_90,compute_75 sm_90"
    "sm_75,compute_75,compute_86,compute_100 compute_75,compute_86"
    "sm_80,sm_100,compute_100 sm_89"
    "sm_90a,compute_80 sm_90a"
    "sm_100f,compute_90a sm_90"
    "sm_90,compute_90 sm_80"
    "sm_75 sm_80,compute_80"
    "sm_80,compute_80 sm_80,compute_80 -rdc=true"
    "compute_80 compute_80 -rdc=true"
    "sm_80,compute_80 sm_80 -rdc=true"
    "sm_90,compute_80 sm_90 -rdc=true"
)

flags_for() {
    for target in ${1//,/ }; do echo "-gencode=arch=compute_${target#*_},code=$target"; done
}

# shellcheck disable=SC2046,SC2086
build() {
    nvcc -c part.cu -DPART=first -DKERNEL=first_kernel $(flags_for "$2") ${4:-} -o "$1.first.o"
    nvcc -c part.cu -DPART=second -DKERNEL=second_kernel $(flags_for "$3") ${4:-} -o "$1.second.o"
    nvcc main.o "$1.first.o" "$1.second.o" $(flags_for "$2") -o "$1"
}

# The GPU's row, as "no", "partly", or "cubin" or "jit" with the archs of the images that load.
predict() {
    archproof inspect "$@" --driver "$driver" --format json | grep -A4 "\"gpu\": \"$gpu\"" >"$1.row"
    sed -n 's/.*"loads": "\(.*\)",/\1/p' "$1.row" | tee "$1.loads"
    grep -qxE 'no|partly' "$1.loads" || grep -oE '_[0-9]+' "$1.row" | tr -d _ | sort -nu
}

# The same from what a program printed. $2 is what to call it if all ran.
observed() {
    case $1 in
    "0 0") echo no ;;
    "0 "* | *" 0") echo partly ;;
    *) echo "$2" && tr ' ' '\n' <<<"$1" | sort -nu ;;
    esac
}

compare() {
    if [[ $2 == "$3" ]]; then echo "ok - $1: $2"; else echo "not ok - $1: predicted $2, but saw $3"; fi
}

try() {
    build "$@"
    local name="${*:2}" with without kind=cubin
    with=$("./$1") without=$(CUDA_DISABLE_PTX_JIT=1 "./$1")
    [[ $(observed "$without" all) == all* ]] || kind=jit
    compare "$name" "$(predict "$1" | xargs)" "$(observed "$with" $kind | xargs)"
    compare "$name, without the JIT" "$(predict "$1" --no-jit | xargs)" "$(observed "$without" cubin | xargs)"
}

for i in "${!programs[@]}"; do
    # shellcheck disable=SC2086
    try "p$i" ${programs[i]} >"p$i.tap" &
done
wait
echo "1..$((2 * ${#programs[@]}))"
for i in "${!programs[@]}"; do cat "p$i.tap"; done | tee all.tap
(($(grep -c '^ok' all.tap) == 2 * ${#programs[@]}))
