#!/bin/bash
# `compare` raises no false alarm over repeats of a run, and always catches a kernel given 7% more work.
# shellcheck source=tests/gpu/lib.sh
. "$(dirname "$0")/lib.sh"
REPEATS=20

cat >timed.yaml <<EOF
kernels: [memory/copy, warp/reduce-sum, 'cub/*', 'thrust/*', libraries/cublas-sgemm, libraries/cufft-complex]
sources: [scale-*.cu]
arch: $cubin
