#!/bin/bash
# Products as an axis, the tables behind them, and the statuses with which programs skip.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/own-build.sh"
. "$ROOT/tests/records.sh"

launcher launch.c
cc launch.c -o launch -ldl
try() { run standin archproof run -o r.jsonl "$@"; }
places() { of '(test)' "\"\\(.as)/\\(.product)/\\(.$1)\"" | paste -sd '|'; }

try --test './launch 1' --as 'l4,8.9,NVIDIA GeForce RTX 4090'
is 'two products of a capability are two runs' "$(places kind)" \
    '8.9/L4/test-command|8.9/RTX 4090/test-command|null/null/test-command'
has 'reports name them' "$out" 'as L4, as RTX 4090'
ok 'the CSV has the product after the driver' grep -q ',8.9,580.65.06,RTX 4090,$' <(archproof report r.jsonl --format csv)
printf '%s\n' 'test: ./launch 1' 'as: [L4, 4090, T4]' 'expect:' '  - {product: geforce rtx 4090, outcome: wrong, why: one}' \
    '  - {as: 8.9, outcome: wrong, why: both}' >m.yaml
try m.yaml
is '`expect` selects a product, or a capability' "$(places why)" '7.5/T4/null|8.9/L4/both|8.9/RTX 4090/one|null/null/null'
sed -i 's/geforce rtx 4090/L5/' m.yaml
refuses 'a slip there is named' 2 'm.yaml:4:15: unknown product `L5`; the nearest are L4' archproof list m.yaml
refuses 'and in --as' 2 'the nearest products are H100' archproof list --as H1000
ok 'doctor lists them' grep -qE '^ +7\.5 +T4, ' <(archproof doctor)

STANDIN_GPUS=H100:90,A100:80,H100:90 try --test 'echo "sees $CUDA_VISIBLE_DEVICES"'
is 'tests see every GPU of their model' \
    "$(of '(test)' .log | sed "s|^~|$HOME|" | xargs grep -h ^sees | awk -F, '{ print NF }' | sort | xargs)" '1 2'

# as_run FILE PRODUCT:OUTCOME...: a run as 8.9, where an empty product is a file from before products.
as_run() {
    local row product
    for row in "${@:2}"; do
        product=${row%%:*}
        ran '(test)' 13.0.88 host "${row#*:}" "\"as\":\"8.9\",\"driver\":\"580.65.06\"${product:+,\"product\":\"$product\"}"
    done | results "$1"
}
as_run old.jsonl :passed
as_run old-failing.jsonl :wrong
as_run sound.jsonl L4:passed 'RTX 4090:passed'
as_run mixed.jsonl L4:wrong 'RTX 4090:passed'
as_run swapped.jsonl L4:passed 'RTX 4090:wrong'
as_run one.jsonl L4:passed
for row in 'old sound 0' 'sound old 0' 'old mixed 1' 'old swapped 1' 'old-failing mixed 0' 'mixed mixed 0' \
    'mixed swapped 1' 'sound one 1' 'one sound 0'; do
    read -r before after wanted <<<"$row"
    run archproof compare "$before.jsonl" "$after.jsonl"
    exits "compare $before with $after" "$wanted"
done
run archproof compare mixed.jsonl --across product --base 'RTX 4090'
exits 'products compare with each other' 1

try --test './launch 1' --as 4090
jq -c 'del(.product)' r.jsonl >known.jsonl
try --test './launch 1' --as L4,4090 --baseline known.jsonl
exits 'a baseline without products speaks for each of the capability' 0
mv r.jsonl products.jsonl
try --test './launch 1' --as L4,L40S --baseline products.jsonl
is 'one with products only for those' "$(places verdict)" \
    '8.9/L4/expected-failure|8.9/L40S/unexpected-failure|null/null/expected-failure'

# entry OUTCOME [MEMBERS]: of 8.9, where a 4090 passes and an L4 has that outcome.
entry() {
    for kernel in '(test):host' a:sm_89; do
        {
            cell b 13.0.88 sm_89 built
            ran "${kernel%:*}" 13.0.88 "${kernel#*:}" "$1" "\"as\":\"8.9\",\"product\":\"L4\"${2:+,$2}"
            ran "${kernel%:*}" 13.0.88 "${kernel#*:}" passed '"as":"8.9","product":"RTX 4090"'
        } | results both.jsonl
        archproof report both.jsonl --by gpu --format json | jq -c '.gpus[] | select(.gpu == "8.9").evidence | keys'
    done | xargs
}
is "a product's pass does not hide another's failure" "$(entry wrong)" '[fails] [compiles,fails]'
has 'which is named' "$(archproof report both.jsonl --by gpu)" 'L4 (with failures), RTX 4090.'
is 'nor its doubt' "$(entry built '"reason":"unsure"')" '[compiles] [compiles]'

try --test './launch 2' --skip-status 3,2
is 'a test command skips with a named status' "$status $(of '(test)' '"\(.outcome) \(.reason_code)"')" '0 built skipped'
try --test './launch 2' --skip-status 2 --as T4
exits 'which is no verdict as a product' 3
try --test './launch 1' --skip-status 2
exits 'another status fails' 1
try --test './launch; echo "not ok 1 bad"; echo 1..1; exit 2' --skip-status 2
is 'so does a command that reports a failure' "$status $(of '(test)' .outcome)" '1 wrong'
for bad in 0 256 two '' 139; do
    refuses "--skip-status '$bad'" 2 '--skip-status: ' archproof list --skip-status "$bad"
done
echo 'int main() { return 2; }' >waived.cu
printf '%s\n' 'sources: waived.cu' 'arch: sm_90' 'skip-status: [2]' >m.yaml
run archproof build m.yaml --bundle bundle -o r.jsonl
for input in m.yaml bundle; do
    try $input
    is "a program skips, from $input" "$status $(of waived.cu '"\(.outcome) \(.reason_code)"')" '0 built skipped'
    try $input --skip-status 3
    exits 'the option replaces the key' 1
done

for header in "$(dirname "$(readlink -f "$(nvcc_of 13.0)")")/../include/cuda.h" "$TEST_WHEELS/nvidia/cu13/include/cuda.h"; do
    sed -nE 's/^ *CU_DEVICE_ATTRIBUTE_(\w+) *= *([0-9]+).*/\2 \1/p' "$header" >declared
    sed -nE 's/^ATTRIBUTE\(([0-9]+), *(\w+),.*/\1 \2/p' "$ROOT/harness/pretend/attributes.def" >decided
    ok "$header has attributes" test "$(wc -l <declared)" -gt 140
    is 'and each is decided, under one of its names' \
        "$(comm -23 <(cut -d' ' -f1 declared | sort -u) <(grep -Fxf decided declared | cut -d' ' -f1 | sort -u))" ''
done

include=$TEST_WHEELS/nvidia/cu13/include
g++ -w -fno-exceptions -x c++ -std=c++17 -I"$ROOT/shim" -I"$ROOT/harness" \
    -I"$include"{,/cccl} "$ROOT/tests/shim/limits.cu" -o limits
run ./limits
ok "the limits and the occupancy are those of the newest toolkit's headers" grep -qxE '[0-9]{5,} agree' <<<"${out%%$'\n'*}"
finish
