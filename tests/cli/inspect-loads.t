#!/bin/bash
# inspect's predictions, against what an H100 with driver 580 did with each toolkit's builds.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

echo '__global__ void store(int *p) { *p = 1; }' >k.cu
kept=. tried=0
with_conda "CUDA 12" || kept='^13\.'
tail -n +2 "$ROOT/tests/cases/h100-loads.tsv" | grep "$kept" >rows
declare -A nvccs
while IFS=$'\t' read -r toolkit flags result ran; do
    nvccs[$toolkit]=${nvccs[$toolkit]:-$(nvcc_of "$toolkit")}
    rm -f k.fatbin
    # shellcheck disable=SC2086
    "${nvccs[$toolkit]}" -fatbin $flags k.cu -o k.fatbin 2>/dev/null
    run archproof inspect k.fatbin --require 9.0 --driver 580 --format json
    case $result in
    cudaSuccess) wanted="^0 $toolkit (cubin sm|jit compute)_${ran%0}a?(,|$)" ;;
    cudaErrorUnsupportedPtxVersion) wanted="^1 $toolkit no .* needs driver 59[05]$" ;;
    *) wanted="^1 $toolkit no (older than every target|.* does not load on it)" ;;
    esac
    row=$(jq -r '.files[0] | .cuda + " " + (.gpus[] | select(.gpu == "9.0") | .loads + " " + .reason)' <<<"$out")
    ok "$toolkit ${flags##*code=}: $result" grep -qE "$wanted" <<<"$status $row"
    is "$toolkit ${flags##*code=}: the image is named" "$(jq -c .images <<<"$out")" "{\"${flags##*code=}\":1}"
    tried=$((tried + 1))
done <rows
is "every row was tried" "$tried" $((HAVE_CONDA_PARTS ? 26 : 15))
finish
