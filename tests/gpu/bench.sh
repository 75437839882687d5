#!/bin/bash
# --bench sees every kernel, agrees with Nsight Compute, raises no false alarm and catches 3% more work.
# REPEATS is the number of comparisons of each kind. KEEP_RECORDS is a folder that gets the timer's own files.
# shellcheck source=tests/gpu/lib.sh
. "$(dirname "$0")/lib.sh"
REPEATS=${REPEATS:-20}

mkdir project
cp timed.cu project
printf 'timed: timed.cu change.h\n\tnvcc -std=c++17 -arch=%s timed.cu -o timed\n' "$cubin" >project/Makefile
: >project/change.h
(cd project && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm base)
nvcc -std=c++17 -arch="$cubin" timed.cu -o timed

run archproof run --bench './timed graph && ./timed _exit && ./timed reset' -o graph.jsonl
show
is 'kernels in graphs count, however the process ends' "$(field graph.jsonl '\(bench\) in_graph' host launches)" 9.0
ok 'and their machine code is known' test "$(field graph.jsonl '\(bench\) in_graph' host code)"

run archproof run timed.cu --std 17 --arch "$cubin $ptx" --time -o program.jsonl
show
exits 'a program is timed' 0
is 'from its cubin and from its PTX' "$(grep -c '"kernel":"(bench) halve"' program.jsonl)" 2

# Nsight Compute runs each kernel alone, so the program does too. On an H100 it reads 0.5 to 0.7 us more than CUPTI.
if command -v ncu >/dev/null; then
    run archproof run --bench './timed sizes' -o sizes.jsonl
    out='' err=''
    ncu --clock-control none --cache-control none --metrics gpu__time_duration.sum --print-units base --csv \
        ./timed sizes >ncu.csv
    for rounds in 100 150 200 300 500 800 1500 3000 6000 12000; do
        theirs=$(grep -F "sized<$rounds>" ncu.csv | awk -F'"' '{ gsub(",", "", $(NF - 1)); print $(NF - 1) / 1e6 }' |
            sort -g | sed -n 6p)
        ours=$(grep -F "\"(bench) sized<$rounds>\"" sizes.jsonl | sed -E 's/.*"timing":\{"median_ms":([^,]*).*/\1/')
        ok "$ours ms is within 2% or 0.8 us of Nsight Compute's $theirs" \
            awk "BEGIN { exit ($ours - $theirs) ^ 2 > ($theirs < 0.04 ? 0.0008 : 0.02 * $theirs) ^ 2 }"
    done
fi

# shellcheck disable=SC2016
bench='./timed'${KEEP_RECORDS:+' && cat $ARCHPROOF_TIMER_FOLDER/* >$KEEP_RECORDS/$(date +%s%N)-$(wc -c <change.h)'}
alarms=0 catches=0
for ((i = 1; i <= REPEATS; i++)); do
    : >project/change.h
    run archproof run project --bench "$bench" --against HEAD --threshold 2 -o same.jsonl
    if ((status)); then alarms=$((alarms + 1)); fi
    ((i > 1 && !status)) || show
    echo '#define ROUNDS 1030' >project/change.h
    run archproof run project --bench "$bench" --against HEAD --threshold 2 -o more.jsonl
    if [[ $status == 1 ]] && grep -q 'bench) changed.*of the whole; machine code' <<<"$out" &&
        ! grep -qE 'bench\) (steady|halve).*of the whole' <<<"$out"; then
        catches=$((catches + 1))
        ((i > 1)) || show
    else
        show
    fi
done
is "no false alarm in $REPEATS comparisons" "$alarms" 0
ok "3% more work is caught and named $catches times in $REPEATS" test $((20 * catches)) -ge $((19 * REPEATS))
finish
