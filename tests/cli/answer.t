#!/bin/bash
# A project's report: the answer first, on one screen, and only the warnings that can matter.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/own-build.sh"
. "$ROOT/tests/light.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/many-kernels.sh"

row() { grep -m 1 -E "^$1  " <<<"$out" | sed -E 's/  +/|/g'; }
warnings() { sed -n '/^Warnings/,/^$/p' <<<"$out" | grep '^  [^ ]'; }
fits() { (($(wc -l <<<"$out") <= 24 && $(wc -L <<<"$out") <= 100)); }
many_kernels ops

MISTAKE=wide run standin archproof run ops --as T4 -o clean.jsonl
is "the answer comes first" "$status $(head -n 3 <<<"$out" | sed -E 's/  +/|/g' | xargs -d '\n')" \
    "0 GPU|Capability|CUDA 13.0.88 T4|7.5|ran as (2 tests passed) Stand-in H100|9.0|ran (2 tests passed)"
is "like GPUs share a row" "$(row 'A100, A10')" "A100, A10|8.0, 8.6|does not load"
ok "a clean run fits a screen" fits
is "what the run as a T4 kept clear of is no news, but an empty kernel that nothing tests is" "$(warnings)" \
    "  kernel attend_sink is empty for this target, but not for sm_89"
has "what a pretence does not check stays" "$out" "but not their machine code"
is "the largest block is recorded" "$(cells clean.jsonl 'select(.kind == "test-command") | .largest_blocks | max' | xargs)" "1024 256"
has "scripts still get every warning" "$(archproof report clean.jsonl --format csv)" "kernel attend_sink is empty for this target"
run archproof report clean.jsonl -v
is "and so does -v" "$(warnings | wc -l)" 7
has "with the grids" "$out" "src/gpu/multiply.cu  "
has "and the logs" "$out" "clean.logs/build-"

# part FILTER: the report on those cells of that run, as the filter leaves them.
part() { jq -c "if .type == \"cell\" then $1 elif .type == \"end\" then {type} else del(.as_gpus) end" clean.jsonl >part.jsonl && run archproof report part.jsonl; }
part 'select(.as | not)'
has "a launch that would trap on an untested GPU is named" "$(warnings)" "attend_mma<1> only traps for this target, but not for sm_89; a run launched it on"
has "and one that would be too large" "$(warnings)" "launched it with 1024 threads"
is "and no other but the empty one" "$(warnings | wc -l)" 3
part 'select(.as | not) | .largest_blocks[]? |= 640'
lacks "a block that just fits is no news" "$(warnings)" multiply
part 'select(.as | not) | del(.largest_blocks)'
has "one of an unknown size is" "$(warnings)" multiply
part 'if .as then .outcome = "crashed" else . end'
has "a run that crashed has not kept clear of anything" "$(warnings)" attend_mma
is "and fails its GPU" "$(row T4)" "T4|7.5|fails (2 of 2 tests)"
part 'if .as then .outcome = "wrong" else . end'
has "failed tests are listed" "$out" "(test) attend"
lacks "but not their command" "$out" "(test),"
part 'if .as then .outcome = "wrong" | .errors = ["it left a test out"] else . end'
has "unless it has an error of its own" "$out" "(test),"
part 'if .as and .kind == "test" then .outcome = "wrong" | .diagnostic = "t.cpp:2\nValue of: sum\n  Actual: 1\n\nmore" else . end'
has "GoogleTest's assertion is shown with its place" "$out" $'> t.cpp:2: Value of: sum Actual: 1\n'
part 'select(.gpu | not)'
has "with no run, many of a kind are counted" "$(warnings)" "10 kernels only trap for some targets (attend_"
is "and nothing ran" "$(row 'T4, RTX 20, GTX 16')" "T4, RTX 20, GTX 16|7.5|compiles (driver 580+)"
part 'if .as and .kernel == "(test) attend" then .outcome = "built" | .reason_code = "passed-in-doubt" | .reason = "why" else . end'
is "a test in doubt lowers the level" "$(row T4)" "T4|7.5|compiles (1 test passed, 1 test with no verdict)"

part '(., (.toolkit = "12.9.86"), (.config = "debug"), (.toolkit = "13.1.115"))'
is "each toolchain and configuration has a column" "$(row GPU)" "GPU|Capability|CUDA 12.9.86|CUDA 13.0.88|CUDA 13.0.88, config debug"
has "and those that do not fit go on below" "$out" "CUDA 13.1.115"
ok "within the width" test "$(grep -v cells: <<<"$out" | wc -L)" -le 100

MISTAKE=stray run standin archproof run ops --as T4 -o stray.jsonl
is "an empty kernel that is launched is the one warning" "$(warnings)" \
    "  kernel attend_sink is empty for this target, but not for sm_89; a run launched it as T4"

printf '#if __CUDA_ARCH__ == 750\n#error not here\n#endif\n' >>ops/src/gpu/multiply.cu
run archproof build ops -o r.jsonl
is "a failed build tells the GPU at fault" "$(row 'T4, RTX 20, GTX 16')" "T4, RTX 20, GTX 16|7.5|fails (1 source does not build)"
has "from those that it leaves with nothing" "$(row 'L4, .*')" "fails (the build)"
has "and the fix follows" "$out" "Fix: "
command=$(of src/gpu/multiply.cu '.own_command // empty') && mv ops elsewhere && rm -r .cache
has "a source's command works in any checkout" "$(cd elsewhere && sh -c "$command" 2>&1)" "src/gpu/multiply.cu:13:2: error: #error not here"
finish
