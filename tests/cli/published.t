#!/bin/bash
# The recorded GPU runs open, say what the docs claim of them, and the published tables are theirs.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

run archproof report "$ROOT"/results/*.jsonl --format json
echo "$out" >all.json
is "no verdict is unexpected" "$(jq -c '[.cells[].verdict] | unique' all.json)" '["expected-failure","ok"]'

# Each line is a toolkit, a target, an outcome or cause, and the __CUDA_ARCH__ that ran.
jq -r '.cells[] | select(.kernel == "tensor/wmma" or .kernel == "atomics/add-int32" or .kernel == "cub/warp-reduce")
    | select(.gpu and (.as | not)) | "\(.toolkit[:4]) \(.target) \(.cause // .outcome) \(.ran_arch // "-")"' all.json | sort -u >seen
sed -E '1d; s/\t.*code=/ /; s/\tcudaSuccess/ passed/; s/\tcudaErrorNoKernel[a-zA-Z]*/ no-image/
    s/\tcudaErrorUnsupportedPtxVersion/ ptx-too-new/; s/\t/ /' "$ROOT/tests/cases/h100-loads.tsv" | sort >known
is "the loads agree with plain nvcc's on an H100, wherever both were tried" \
    "$(comm -23 known seen | cut -d' ' -f1,2 | grep -xFf <(cut -d' ' -f1,2 seen))" ""
ok "which is most of them" test "$(comm -12 known seen | wc -l)" -ge 15

is "every check that passed was seen to fail on spoiled output" \
    "$(jq -c '[.cells[] | select(.outcome == "passed") | .check_can_fail] | unique' all.json)" "[true]"

is "as its own capability, the GPU gives every kernel its native outcome" \
    "$(cells "$ROOT/results/as-13.0.jsonl" 'select(.as == "9.0") | "\(.kernel) \(.outcome)"')" \
    "$(cells "$ROOT/results/as-13.0.jsonl" 'select(.gpu and .target == "sm_90" and (.as | not)) | "\(.kernel) \(.outcome)"')"
is "what passed as another GPU ran that GPU's device code" \
    "$(jq -c '[.cells[] | select(.as and .outcome == "passed") | .ran_arch == (.as | tonumber * 100 | round)] | unique' all.json)" "[true]"

ARCHPROOF=$BUILD/archproof run "$ROOT/scripts/publish" --check
exits "the tables are up to date" 0
finish
