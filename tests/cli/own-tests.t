#!/bin/bash
# A project's own tests on the stand-in driver: CTest, JUnit, TAP, commands that misbehave, and bundles.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/own-build.sh"
tests() { cells r.jsonl "select(.kernel | startswith(\"(test)\")) | \"\\(.kernel[7:]) \\(${1:-.outcome})\"" | paste -sd,; }

kernel one | write app/one.cu
launcher app/check.c
write app/CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_COMPILER_FORCED ON)
project(app C CUDA)
add_library(one OBJECT one.cu)
add_executable(check check.c)
target_link_libraries(check ${CMAKE_DL_LIBS})
enable_testing()
add_test(NAME good COMMAND check)
add_test(NAME bad COMMAND check 1)
add_test(NAME skipped COMMAND check 77)
set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 77)
EOF
export CMAKE_GENERATOR=Ninja
STANDIN_GPUS=A100:80,H100:90,H100:90 run standin archproof run app --arch sm_80 -o r.jsonl
exits "a failing test is status 1" 1
is "CMake is configured and built with no option, and its trials of nvcc are no cells" "$(outcomes | grep -v '^(test')" \
    $'(build) 13.0 host built\none.cu 13.0 sm_80 built'
is "each of CTest's tests is a cell on each GPU model" "$(tests '"\(.gpu) \(.outcome)"')" \
    " A100 wrong, H100 wrong,bad A100 wrong,bad H100 wrong,good A100 passed,good H100 passed,skipped A100 built,skipped H100 built"
log=$(of '(test)' 'select(.gpu == "A100") | .log')
has "the report names the log" "$out" "$log"
has "which is whole" "$(<"$log")" "The following tests FAILED"

run archproof run app --arch sm_80 -o r.jsonl
is "with no GPU, no test runs" "$status $(tests)" "0  built"
has "and the report says so" "$out" "Nothing ran on a GPU"
run standin archproof run app --arch sm_80 -o r.jsonl --resume
is "resumed on a GPU, they do" "$(tests)" " wrong,bad wrong,good passed,skipped built"
run standin archproof run app -o r.jsonl --build 'nvcc -c one.cu && ar rc libone.a one.o && cc check.c -ldl' --test ./a.out
has "a static library's kernels count, though no program links them" "$out" "Never launched: one."
run standin archproof run app --as T4 -o r.jsonl --build 'nvcc -c -arch=sm_90 one.cu && cc check.c -ldl' --test ./a.out
has "a file with no code for a tested GPU is named" "$out" "Files that lack code for T4: one.o."
# again PATTERN: runs the first such command of the HTML page, in the project's folder.
again() {
    local command
    command=$(archproof report r.jsonl --format html | grep -oP '"archproof (\\.|[^"\\])*"' | grep -m 1 -e "$1" | jq -r .)
    run standin sh -c "cd app && ${command:-true}"
}
printf 'config:\n  slow: {build: cc check.c -ldl && nvcc -c one.cu, test: ./a.out && sleep 5}\n' >ci.yaml
run standin archproof run app ci.yaml --test-timeout 0.5 -o r.jsonl
again ' run '
has "the page's command keeps the matrix file and the time limit" "$status $out" "1 GPU"
run standin archproof run app --as T4 -o r.jsonl --test true \
    --build 'nvcc -arch=native -c one.cu && ! grep -q sm_75 one.o'
again ' build '
has "and the GPUs that a failed build was widened to" "$status $out" "1 GPU"
run standin archproof run app -o r.jsonl --build 'nvcc -c one.cu && false' --test true
has "a build that fails is why nothing ran" "$out" "Nothing ran on a GPU: the build failed."

run archproof build app --arch sm_80 --bundle made -o built.jsonl
mv made bundle
chmod -R a-x,u+X bundle
mv app gone
rm -r "$XDG_CACHE_HOME"
run standin archproof run bundle --cache other -o r.jsonl
is "a bundle's tests run without the project or the cache" "$(tests)" " wrong,bad wrong,good passed,skipped built"
is "and leave no tree behind" "$(find . -name CTestTestfile.cmake)" ""
run standin archproof run bundle --test no-such-runner -o r.jsonl
is "what the GPU host lacks is no verdict" "$(tests '"\(.outcome): \(.reason)"' | sed 's/not run on [^:]*: //')" " built: this host lacks no-such-runner"
truncate -s -1 bundle/trees/*
refuses "a damaged tree" 2 "missing or damaged" standin archproof run bundle

gcc gone/check.c -o check -ldl
try() { run standin archproof run -o r.jsonl --test "$@"; }
junit() {
    printf '%s' "$1" >suite.xml
    try './check; cp suite.xml "$ARCHPROOF_JUNIT"'
}
try ./check
is "--test alone tests what is here" "$status $(outcomes)" "0 (test) 13.0 host passed"
try 'printf "1..1\nok 1 - idle\n"'
is "a command that launches no kernel never passes" "$(tests)" " built,idle built"
junit '<testsuite><testcase name="a"><skipped message="no GPU"/></testcase><testcase name="b" status="notrun"/></testsuite>'
is "nor does a suite that skips every test" "$status $(tests)" "0  built,a built,b built"
junit $'\xef\xbb\xbf<?xml version="1.0"?>\r\n<testsuites><testsuite><testcase classname="m" name="t[&lt;é&gt;]"/>
<testcase name="twice"><failure message="1 != 2"><![CDATA[at <line> 3]]></failure></testcase><testcase name="twice"/>
<testcase name="setup"><error/></testcase></testsuite></testsuites>'
is "JUnit's names stay text, and a repeated one hides no failure" "$(tests)" \
    " wrong,m.t[<é>] passed,setup crashed,twice (2) passed,twice wrong"
is "a failure has its own words" "$(of '(test) twice' '.diagnostic | gsub("\n"; " ")')" "1 != 2 at <line> 3"
junit '<testsuite><testcase name="a"/><testcase name='
has "JUnit that is cut short fails" "$(tests) $out" " wrong,a passed"
try './check; printf "noise\nok 1 - a\r\nnot ok 2 b\n# got 3\nok 3 - c # SKIP old\nnot ok 4 - d # todo\nok\n1..5\n"'
is "TAP is read among other output" "$(tests)" " wrong,5 passed,a passed,b wrong,c built,d built"
try './check; printf "1..2\nok 1 - a\n"'
has "TAP that stops short of its plan fails" "$status $(of '(test)' .diagnostic)" "plans 2 tests, and has 1"
try './check; echo ok so far'
is "and text with no plan is not TAP" "$(tests)" " passed"
try './check; kill -SEGV $$'
is "a command that crashes" "$(tests)" " crashed"
try 'trap "" TERM; sleep 999 & echo $! >child; echo so far; wait' --test-timeout 0.5
is "one that hangs" "$(tests) $(<"$(of '(test)' .log)")" " timeout so far"
ok "leaves no child" test ! -e "/proc/$(<child)/exe"

try './check; echo 1..3000; seq 2900 | sed "s/.*/ok & - t&/"; seq 2901 3000 | sed "s/.*/not ok & - t&\nerror: off by &/"'
ok "a report of 3,000 cells is short" test "$(wc -l <<<"$out")" -lt 50
has "and leads with the counts" "$(head -n 2 <<<"$out")" "fails (100 of 3000 tests)"
run archproof report r.jsonl --format markdown
ok "so is its Markdown" test "$(wc -l <<<"$out")" -lt 50
finish
