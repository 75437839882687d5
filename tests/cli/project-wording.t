#!/bin/bash
# What reports and `explain` say of a project's build and tests.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/records.sh"

limit='over the limit of 7.5: count asks for 80000 bytes of shared memory, and the limit is 65536'
failing() { ran "$1" 13.0.88 host wrong "\"stage\":\"run\",\"as\":\"7.5\",\"diagnostic\":\"$2\""; }
{
    failing '(test)' "$limit\\n2 of 3 tests failed"
    failing '(test) large' "$limit\\nFailed"
    failing '(test) odd' 'Failed\n3 != 4'
    failing '(test) small' 'Failed\n1 != 2'
} | results tests.jsonl
run archproof report tests.jsonl
has "a test that is over a limit fails" "$out" "runs and fails (resource-limit)"
has "as the one other GPU, which is named" "$out" "host; as 7.5"
lacks "and no test is said to give a wrong answer" "$out" "wrong answer"
run archproof explain tests.jsonl
has "tests that make one bad launch are one fault, and the others stay apart" "$out" "4 unexpected outcomes, of 3 kinds"

{
    failing over.cu "$limit"
    failing sum.cu 'output 1[0] is 3, not 4'
} | results programs.jsonl
run archproof explain programs.jsonl
has "a program that is over a limit fails" "$out" "over.cu: runs and fails (resource-limit)"
has "a wrong answer is still one" "$out" "sum.cu: gives a wrong answer"

{
    failing sum.cu 'is 3, not 4'
    ran sum.cu 13.0.88 host wrong '"stage":"run","diagnostic":"is 3, not 4"'
} | results both.jsonl
has "a native failure does not hide behind another GPU's" "$(archproof report both.jsonl)" "2 cells: sum.cu; host; natively, as 7.5"

error='a.cu(1): error: identifier "x" is undefined'
{
    failed '(build)' 13.0.88 host "$error" '"warning":"the tests were never reached\nnever reached nvcc: b.cu"'
    failed a.cu 13.0.88 sm_80 "$error"
} | results build.jsonl
run archproof explain build.jsonl
lacks "tests that were not reached are no cause of a failed build" "$out" "tests were never reached"
has "its other warnings stay" "$out" "never reached nvcc: b.cu"
finish
