#!/bin/bash
# --fail-fast and --budget: where a run stops, what its reports say of the rest, and how it is finished.
# A compiler or a program that hangs stands for work that outlasts the budget.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/compiler.sh"
. "$ROOT/tests/own-build.sh"
untried() { archproof report --format json "${@:2}" 2>/dev/null | jq -r ".untried[] | $1" | xargs; }

for time in 0 0s -5m 10x m 1:30 1,5m '1h 30' '' 1e3 9999h; do
    refuses "--budget '$time'" 2 "--budget" archproof build --budget "$time"
done

echo '#error broken for all' >common.cuh
for name in a b c; do echo '#include "common.cuh"' >$name.cu; done
all=(a.cu b.cu c.cu --arch '75 80' -j1 -o r.jsonl)
run archproof build "${all[@]}" --fail-fast --budget '1H 30 min'
is "--fail-fast stops at the first failure" "$status $(cells r.jsonl .outcome) $(untried .kernel r.jsonl | wc -w)" "1 build-failed 5"
has "which is printed with its diagnostic" "$err" $'does not build\n  > '"$PWD/common.cuh:1:2: error: #error broken for all"
has "and the way to go on is named" "$err" '5 cells were not tried, since --fail-fast stopped the run; add `-o r.jsonl --resume`'
run archproof build "${all[@]}" --resume
is "--resume finishes it" "$status $(cells r.jsonl .outcome | uniq -c | xargs) $(untried .kernel r.jsonl)" "1 6 build-failed "
is "cells that share a fault are told of once" "$(grep -c 'unexpected: ' <<<"$err")" 1
lacks "and it is then a full run" "$out$err" "not tried"
mv r.jsonl known.jsonl
run archproof build "${all[@]}" --fail-fast --baseline known.jsonl --kernel a.cu
is "an expected failure stops nothing" "$status $(cells r.jsonl .verdict | xargs)" "0 expected-failure expected-failure"

run archproof build "${all[@]}" --budget 0.001ms
is "a budget that tries nothing gives no verdict" "$status $(untried .kernel r.jsonl | wc -w)" "3 6"
has "and says so" "$out" "NO VERDICT: no cell was tried"
refuses "nor does a comparison with it" 3 "6 were not tried" archproof compare known.jsonl r.jsonl

write k.cu <<EOF
#include <unistd.h>
#include "$ROOT/tests/standin/launch.h"
int main() { if (access("$PWD/hang", F_OK) == 0) pause(); return standin_launch("work", 32); }
