# shellcheck shell=bash
# Real builds with CUDA 13.0 at a sixth of the cost. Nearly all of a small file's time goes into cuda_runtime.h and the
# maths behind it, which the flags in $LIGHT leave out. Such code cannot launch a kernel through the runtime.
# Source this after lib.sh.
mkdir "$SCRATCH/light"
cat >"$SCRATCH/light/cuda_runtime.h" <<'EOF'
#pragma once
#include <builtin_types.h>
extern "C" void exit(int) noexcept;
static inline int __cudaGetKernel(...) { return 0; }
static inline void __cudaLaunchKernel_helper(...) {}
static inline int cudaLaunchKernel(...) { return 0; }
EOF
LIGHT=(-I"$SCRATCH/light" -Xcompiler=-D__COMMON_FUNCTIONS_H__)

# light ARGUMENT... [-- FLAG...]: `run`s a build into r.jsonl.
light() {
    [[ " $* " == *" -- "* ]] || set -- "$@" --
    run archproof build -o r.jsonl "$@" "${LIGHT[@]}"
}

# each FILTER: a jq filter over the cells of r.jsonl, in the order of their keys and on one line.
each() { archproof report --format json r.jsonl 2>/dev/null | jq -r "[.cells[] | $1 | tostring] | join(\"; \")"; }

# alone TARGETS ARGUMENT...: nvcc's own verdict for each of the targets, in the form of `each .outcome`.
alone() {
    local target verdicts=
    for target in $1; do
        nvcc -gencode "arch=compute_${target#*_},code=$target" "${LIGHT[@]}" "${@:2}" &>nvcc.log &&
            verdicts+='; built' || verdicts+='; build-failed'
    done
    echo "${verdicts#; }"
}
