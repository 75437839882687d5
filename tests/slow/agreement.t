#!/bin/bash
# The fast path against --isolate, over the corpus and the cases. By default, some 2,400 cells on three toolkits.
# AGREEMENT_TOOLKITS, AGREEMENT_ARCHS and AGREEMENT_KERNELS change the selection.
# Each toolkit needs its libraries: `archproof add cuda=12.4 cublas cufft cusolver`.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
mkdir cases
cp "$ROOT"/tests/cases/*.cu cases/

# agree NAME INPUT...
agree() {
    local name=$1 way
    shift
    for way in "" --isolate; do
        run archproof build "$@" $way -o "$name$way.jsonl"
        ok "$name$way: the run ends" test "$status" -le 1
        cells "$name$way.jsonl" '"\(.kernel) \(.target) \(.outcome)"' >"$name$way.txt"
    done
    ok "$name: there are cells" test -s "$name.txt"
    is "$name: all $(wc -l <"$name.txt") cells agree, of which $(grep -vc ' built$' "$name.txt") fail" \
        "$(diff "$name.txt" "$name--isolate.txt")" ""
}

read -ra kernels <<<"${AGREEMENT_KERNELS:-*}"
for toolkit in ${AGREEMENT_TOOLKITS:-12.4 12.9 13.0}; do
    options=(--toolkit "$toolkit" --arch "${AGREEMENT_ARCHS:-60 75 90 90a 100f}")
    agree "cases-$toolkit" cases/*.cu "${options[@]}"
    agree "corpus-$toolkit" "${kernels[@]/#/--kernel=}" "${options[@]}"
done
finish
