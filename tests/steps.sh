# shellcheck shell=bash
# shellcheck disable=SC2016 # The commands' shells expand these.
# Holds a project's nvcc call against nvcc itself, and counts the tools that it starts. Source this after lib.sh.
. "$ROOT/tests/own-build.sh"
. "$ROOT/tests/light.sh"

toolkit=13.0 flags=${LIGHT[*]}
write 'app/a b.cu' <<'EOF'
#include "shared.h"
#ifdef __CUDA_ARCH__
#include "device.h"
#endif
#line 1 "grammar.y"
__global__ void shown(int *x) { *x = value(*x); }
namespace { __device__ int hidden; }
__global__ void other(int *x) { hidden += *x; }
EOF
touch app/device.h

# header LINES [BODY]: only sm_75 sees the lines. Both may have \n.
header() {
    printf '#if __CUDA_ARCH__ == 750\n%b\n#else\n#define VALUE 7\n#endif\n__device__ int value(int x) { %b }\n' \
        "$1" "${2:-return x * VALUE + 1;}" >app/shared.h
}

archs() { for arch; do printf ' -gencode arch=compute_%s,code=sm_%s' "$arch" "$arch"; done; }

# tools: how often cudafe++, cicc and ptxas were started, from the loader's log of each process.
tools() {
    local tool
    for tool in 'cudafe..' cicc ptxas; do
        cat "$SCRATCH"/started/* | grep -cE "transferring control: (.*/)?$tool$"
    done | xargs
}

# wrapped FLAGS: prints nvcc's words and status, its dependencies, and its output without temporary files' names.
wrapped() {
    call="\$NVCC $flags -MF deps $1 'a b.cu' -o out 2>&1; echo status \$?; cat deps; "
    call+='objcopy -g -N "$(readelf -sW out | awk "/ FILE / { print \$8 }")" out 2>/dev/null; md5sum out'
    call="{ $call; } 2>/dev/null"
    rm -rf started && mkdir started
    run archproof build app -o r.jsonl --toolkit "$toolkit" \
        --build "export LD_DEBUG=files LD_DEBUG_OUTPUT=$SCRATCH/started/log; $call"
}

# same WHAT TOOLS FLAGS: the reference is nvcc itself, in the same folder. Empty TOOLS are not counted.
same() {
    local copy
    wrapped "$3"
    copy=$(dirname "$(find "$XDG_CACHE_HOME" -name 'a b.cu')")
    (cd "$copy" && rm -f out deps && NVCC=$(nvcc_of "$toolkit") sh -c "$call") >wanted
    is "$1" "${2:+$(tools)}|$(said | diff - wanted)|$(grep -c '^status' wanted)" "$2||1"
}
