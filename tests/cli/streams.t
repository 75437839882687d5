#!/bin/bash
# Standard output and standard error never share a line: in one file, one pipe, or on a terminal.
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/records.sh"

# apart NAME COMMAND...: joined, the two streams have the lines that they have apart.
apart() {
    local name=$1
    shift
    "$@" >apart.out 2>apart.err
    ok "$name writes to both" test -s apart.out -a -s apart.err
    "$@" >joined 2>&1
    is "$name, into one file" "$(sort joined)" "$(sort apart.out apart.err)"
    is "$name, into one pipe" "$("$@" 2>&1 | sort)" "$(sort apart.out apart.err)"
}

apart "archs" archproof archs --to nvcc --from nvcc -- -O3 -arch=sm_80
is "where a note keeps its place" "$(tail -n 1 joined)" "$(tail -n 1 apart.err)"
for kernel in k{1..300}; do cell "$kernel" 13.0.88 sm_80 built; done | results part.jsonl '"shard":{"index":1,"count":2}'
for format in table json html; do
    apart "a report as $format" archproof report part.jsonl --format $format
done
apart "list" archproof list --toolkit 13.0 --arch every --format csv
apart "inspect" archproof inspect "$BUILD/archproof" --require 8.0 --format json
echo '#error no' >broken.cu
build() { archproof build broken.cu --toolkit 13.0 --arch sm_80 -o broken.jsonl --format "$1"; }
for format in table tap; do
    apart "a run as $format" build $format
done

# Under `| tee`, the reader writes to the same terminal, so a message waits for it. But a pager may never read on.
: >said
started=${EPOCHREALTIME/./}
# shellcheck disable=SC2094
archproof inspect "$BUILD/archproof" --require 8.0 2>said | timeout 60 sh -c 'until test -s said; do sleep 0.02; done'
is "a reader that stalls does not hold a message back for good" "${PIPESTATUS[1]}" 0
ok "though it gets 200 ms to catch up" test $((${EPOCHREALTIME/./} - started)) -ge 200000

# What a terminal shows: a carriage return and an erasure take back the line so far.
mkdir project
TERM=xterm NO_COLOR=1 script --quiet --return --command "archproof build project --build 'sleep 0.4' --toolkit 13.0 -o p.jsonl" \
    /dev/null </dev/null >typescript
ok "a terminal gets the progress line" grep -q 'building: ' typescript
sed -e 's/\r$//' -e 's/.*\r\x1b\[K//' typescript >screen
is "which leaves nothing behind" "$(grep -c -e 'building: ' -e $'[\r\e]' screen)" 0
ok "before the report" grep -q '^GPU  *Capability ' screen
ok "and the messages" grep -qx 'archproof: the results are in p.jsonl' screen
echo '__global__ void k() {}' >project/k.cu
for count in '1 CUDA file so far' '1/1 CUDA files'; do
    TERM=xterm script --quiet --command "archproof build project --build 'nvcc -ptx k.cu; sleep 0.9' --toolkit 13.0 -o p.jsonl" \
        /dev/null </dev/null >typescript
    ok "a build counts $count" grep -q "building: $count" typescript
done
finish
