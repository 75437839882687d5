#!/bin/bash
# inspect's image counts, against cuobjdump's, on the toolkit's own libraries.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
prefix=$(dirname "$(dirname "$(nvcc_of 13.0)")")

library() { find -L "$prefix"/lib* -maxdepth 1 -name "lib$1.so.*" -print -quit; }

for name in cublas cublasLt cusolver cusparse nccl; do
    file=$(library $name)
    if [[ -z $file && $name == nccl ]]; then
        ok "nccl # SKIP it is no part of this toolkit" true
        continue
    fi
    # cuobjdump prints an `f` cubin as a plain one.
    theirs=$(cuobjdump -lelf -lptx "$file" | sed -E 's/.*\.sm_([0-9]+a?)f?\.(cubin|ptx)$/\1.\2/' | sort | uniq -c | sed 's/^ *//')
    ours=$(archproof inspect --format json "$file" | jq -r '.images | to_entries[] | (range(.value) as $_ | .key)' |
        sed -E 's/f$//; s/sm_(.*)/\1.cubin/; s/compute_(.*)/\1.ptx/' | sort | uniq -c | sed 's/^ *//')
    is "$name has the same images for each target" "$ours" "${theirs:-no images}"
done
is "sm_120f is told from sm_120" "$(archproof inspect --format json "$(library cublasLt)" | jq '.images | .sm_120 > 0 and .sm_120f > 0')" true
run archproof inspect "$(library cufft)"
has "cuFFT keeps its code out of sight" "$out" "Its GPUs are unknown"
finish
