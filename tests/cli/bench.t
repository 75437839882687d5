#!/bin/bash
# --time and --bench, with a stand-in for CUPTI and with timings recorded on an H100.
# shellcheck disable=SC2016 # Commands are expanded when they run.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/standin.sh
. "$ROOT/tests/standin.sh"
export LD_LIBRARY_PATH=$BUILD/standin/cupti PATH=$PATH:$BUILD/standin

# loop N LINE...: N rounds of these lines for the launcher.
loop() { for ((round = 0; round < $1; round++)); do printf '%s\n' "${@:2}"; done; }
# timed NAME [OPTION...]: times the launches on standard input.
timed() {
    cat >"$1.launches"
    run standin archproof run --bench "launcher <$1.launches" -o "$1.jsonl" "${@:2}"
}
# versus NAME STATUS [BASE]: compares them with an earlier run's.
versus() {
    timed later
    run archproof compare "${3:-base}.jsonl" later.jsonl
    exits "$1" "$2"
}

timed base < <(echo 'fill 8 256 2000' && loop 100 '_Z6smoothPf 64 256 500' 'settle 64 256 300' 'scale 64 256 30 40')
exits 'a command is timed' 0
is 'it has a cell for the whole and for each kernel' \
    "$(cells base.jsonl '[.kernel, .kind, .bench.launches, .timing.median_ms, .timing.processes, .timing.ended] | join(" ")')" \
    '(bench) bench 301 85 3 clear
(bench) fill bench-kernel 1 2 3 clear
(bench) scale bench-kernel 100 0.03 3 clear
(bench) settle bench-kernel 100 0.3 3 clear
(bench) smooth bench-kernel 100 0.5 3 clear'
is 'with its share and shapes' \
    "$(cells base.jsonl 'select(.kernel == "(bench) scale") | .bench | [(.share * 85 | round), (.shapes[] | .grid, .block, .registers, .occupancy)] | join(" ")')" \
    '3 64x1x1 256x1x1 40 75'
is 'no answer was checked' "$(cells base.jsonl .evidence | uniq)" compiles
has 'the report says why it ended' "$out" 'clear after 3 runs'

same=('smooth 64 256 500' 'settle 64 256 300' 'scale 64 256 30 40')
after() { echo 'fill 8 256 2000' && loop "$@"; }
versus 'more rounds are no slower' 0 < <(after 170 "${same[@]}")
has 'and no faster' "$out" '0 slower and 0 faster'
has 'but are told' "$out" 'take 68% longer in all'
versus 'a slower kernel in a fixed time is caught' 1 < <(after 93 'smooth 64 256 560 24' "${same[@]:1}")
has 'with its share and what changed' "$out" '+12.0% ± 0.5%; 61% of the whole; registers 16 -> 24'
has 'and in the whole' "$out" '+7.1% from smooth'
versus 'a kernel in another shape is caught' 1 < <(after 100 "${same[@]:0:2}" 'scale 512 32 45 40')
has 'with the shape' "$out" 'occupancy 75% -> 50%, grid 64 -> 512, block 256 -> 32'
versus 'a renamed kernel is no loss' 0 < <(after 100 'blur 64 256 500' "${same[@]:1}")
versus 'but counts if it is slower' 1 < <(after 90 'blur 64 256 600' "${same[@]:1}")
has 'through the whole' "$out" 'from blur (new)'
versus 'a kernel split in two is no slower' 0 < <(after 100 "${same[0]}" 'part 64 256 150 16 2' "${same[2]}")
versus 'unless its parts are' 1 < <(after 88 "${same[0]}" 'part 64 256 200 16 2' "${same[2]}")
versus 'a kernel that takes in another is no slower' 0 < <(after 100 'smooth 64 256 750' "${same[2]}")
versus 'one launch too many counts' 1 < <(after 74 "${same[@]}" "${same[1]}")
versus 'a longer warm-up does not' 0 < <(echo 'smooth 64 256 9000 16 20' && after 100 "${same[@]}")
is 'and is told' "$(cells later.jsonl 'select(.kernel == "(bench)") | .bench.warm_up')" 20
versus 'nor does one at full speed' 0 < <(echo 'smooth 64 256 500 16 90' && after 100 "${same[@]}" | tail -n +2)
versus 'nor do trials of other block sizes' 0 < <(printf 'smooth %s 16 9\n' '512 32 900' '64 256 500' '16 1024 700' &&
    after 100 "${same[@]}")
is 'which are told' "$(cells later.jsonl 'select(.kernel == "(bench)") | .bench.tuning')" 18

timed alone < <(loop 200 'only 64 256 500')
versus 'a lone kernel that is renamed in a fixed time is compared by its rounds' 1 alone < <(loop 180 'other 64 256 555')
versus 'and one that does the same work in half the launches is no slower' 0 alone < <(loop 100 'only 128 256 1000')
timed phases < <(loop 100 'a 1 32 100' && loop 100 'b 1 32 100')
versus 'each loop has its own rounds' 0 phases < <(loop 200 'a 1 32 50' && loop 100 'b 1 32 100')
has 'so a faster one shows' "$out" '-25.0% from a'

timed old-cub < <(loop 9 '_ZN3cub17CUB_200805_SM_90016DeviceScanKernelINS0_9Policy900EPf2OpiEEvv 64 128 100')
versus "CUB's kernels match across versions" 1 old-cub \
    < <(loop 9 '_ZN3cub17CUB_300200_SM_9006detail4scan16DeviceScanKernelINS0_10Policy1000E2OpmPKfLb1EEEvv 64 128 120')
has 'by name' "$out" '(bench) cub::DeviceScanKernel<Op, float> '

for value in 1 2; do
    echo "extern \"C\" __global__ void k(int *x) { *x = $value; }" >k.cu
    nvcc -arch=sm_90 -cubin k.cu -o "$value.cubin"
done
timed code < <(echo 'load 1.cubin' && loop 9 'k 1 32 100')
versus 'other machine code' 1 code < <(echo 'load 2.cubin' && loop 9 'k 1 32 120')
has 'is told' "$out" 'of the whole; machine code'
versus 'and the same' 1 code < <(echo 'load 1.cubin' && loop 9 'k 1 32 120')
has 'is told too' "$out" 'the same machine code and shapes'

timed many < <(seq -f 'wide %g 32 5' 1000 && echo 'tiny 1 1 1 16 1000000' && echo _exit)
is 'shapes are bounded, and no launch is lost, even by _exit' \
    "$(cells many.jsonl '[.bench.launches, (.bench.shapes | length)] | join(" ")')" $'1000 129\n1000000 1\n1001000 0'

run standin archproof run -o tuned.jsonl --bench \
    '{ test -e $TRITON_CACHE_DIR/tuned || echo trial 1 32 900; echo best 1 32 5; } | launcher; : >$TRITON_CACHE_DIR/tuned'
is 'what only the first process does is no work' "$(cells tuned.jsonl '"\(.kernel) \(.timing.processes)"')" \
    $'(bench) 3\n(bench) best 3'
run standin archproof run -o noisy.jsonl --bench 'echo >>count; echo k 1 32 $((100 + $(wc -l <count) % 4 * 30)) | launcher'
is 'noise is repeated up to a limit' "$(cells noisy.jsonl '"\(.timing.processes) \(.timing.ended)"' | uniq)" '20 limit'
has 'and the report says so' "$out" 'The limit came after 20 runs'

# untimed NAME PART: the last run could not time, and says why.
untimed() {
    exits "$1: status 3" 3
    has "$1: says why" "$out" "$2"
}
timed none </dev/null
untimed 'no launch' 'NOT TIMED: the command launched no kernel'
run archproof compare base.jsonl none.jsonl
untimed 'comparing with that' 'Not timed: the command launched no kernel'
for how in subscribe profile profile-by-handle; do
    timed none < <(printf '%s\n' 'k 1 1 1' $how 'k 1 1 1')
    untimed "a program that calls $how" 'profiles itself'
done
STANDIN_CUPTI=39 timed none <<<'k 1 1 1'
untimed 'another client that came first' 'profiles itself'
timed none <<<$'k 1 1 1\ndrop'
untimed 'dropped records' 'the records of 1 launches were dropped'
run standin archproof run --bench 'printf "k 1 1 1\nkill\n" | launcher; true' -o none.jsonl
untimed 'a process that is killed' 'ended without its records'
STANDIN_CUDA=10020 timed none <<<'k 1 1 1'
untimed 'no CUPTI' 'archproof add cupti='
STANDIN_GPUS='' timed none <<<'k 1 1 1'
untimed 'no GPU' 'NOT TIMED: there is no GPU'
run standin archproof run --time --test 'exit 0' -o none.jsonl
untimed 'tests that launch nothing' 'launched no kernel'
run standin archproof run --bench 'echo oops; exit 7' -o none.jsonl
exits 'a command that fails is a failure' 1
has 'with its status' "$out" 'exited with status 7'
run standin archproof run --bench false --no-timing -o none.jsonl
lacks '--no-timing leaves it out' "$out" bench
refuses '--time on build' 2 'belongs to `run`' archproof build --time --test true

mkdir project
loop 20 'k 1 32 100' >project/launches
cat >project/archproof.yaml <<'EOF'
build: cp launches built
test: mkdir once && launcher <built
config:
  plain: {env: {MORE: ''}}
  '<b>': {bench: 'sed s/100/130/ built | launcher'}
EOF
run standin archproof run project --time -o project.jsonl
exits "a project's tests are timed, each time from the tree as it was built" 0
run archproof compare project.jsonl --across config --base plain
exits 'configurations are compared' 1
run archproof report project.jsonl --format html
is 'the page plots the whole and the kernel on each side' "$(grep -o '<circle' <<<"$out" | wc -l)" 4
lacks 'and names stay text' "$out" '<th><b>'
run archproof report project.jsonl --format markdown
lacks 'the support table has no timing' "$out" '(bench)'
run standin archproof run project --config plain --bench 'exit 7' -o failed.jsonl
run archproof report failed.jsonl --format html
is 'the page repeats a failed --bench as it was given' "$(grep -c "archproof run \. --bench .*exit 7" <<<"$out")" 1

echo 'config: {timed: {bench: launcher <launches}, idle: {}}' >project/archproof.yaml
run archproof build project --build true --bundle partly -o built.jsonl
run standin archproof run partly --time -o bundle.jsonl
untimed "a bundle's configuration with no command" 'has no test command'

rm project/archproof.yaml
run archproof build project --build 'cp launches built' --bench 'launcher <built' --bundle bundle -o built.jsonl
run standin archproof run bundle -o bundle.jsonl
is 'a bundle carries its bench' "$status $(cells bundle.jsonl 'select(.timing) | .timing.median_ms' | xargs)" '0 0.1 2'
archproof build project --build true --bundle bare -o built.jsonl &>/dev/null
refuses 'one with no tree can take no command' 2 "--test needs a project's tree" standin archproof run bare --test true
run standin archproof run bundle --bench false -o bundle.jsonl
exits 'which --bench replaces' 1
run standin archproof run bundle --bench absent-tool -o bundle.jsonl
untimed 'a tool that only the build host had' 'this host lacks'

(cd project && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm base)
sed -i s/100/103/ project/launches
against=(archproof run project --build 'cp launches built' --against HEAD -o against.jsonl
    --bench "tail -n 1 built >>$PWD/order; launcher <built")
run standin "${against[@]}" --threshold 2
exits '--against catches what is over --threshold' 1
is 'the commits take turns' "$(cut -d' ' -f4 order | xargs)" '100 103 103 100 100 103'
run standin "${against[@]}"
exits 'and allows what is under' 0
for case in 'echo drop:3' 'false:0'; do
    run standin "${against[@]}" --bench "grep -q 103 built || ${case%:*} >>built && launcher <built"
    exits "a base that is not timed after \`${case%:*}\`" "${case#*:}"
done

mkdir recorded
awk '/^begun/ { file = sprintf("recorded/%02d", ++runs) } runs { print >file }' "$ROOT/tests/recorded/h100-bench.txt"
for wanted in 0 1 0 1; do
    run standin archproof run project --build true --against HEAD --threshold 2 -o replayed.jsonl \
        --bench "mv \$(ls $PWD/recorded/* | head -n 1) \$ARCHPROOF_TIMER_FOLDER"
    is "an H100's timings give $wanted" "$status $(grep -c 'of the whole' <<<"$out")" "$wanted $wanted"
done
has 'and name the kernel' "$(grep 'of the whole' <<<"$out")" '(bench) changed'

stoppable=(archproof run --bench 'echo >>runs; launcher <base.launches; test -e quick || sleep 60' -o stopped.jsonl)
run standin "${stoppable[@]}" --budget 1s
exits 'a budget that ends first leaves no pass' 3
touch quick
run standin "${stoppable[@]}" --resume
is '--resume times it' "$status $(cells stopped.jsonl .timing.processes | uniq)" '0 3'
rm runs
run standin "${stoppable[@]}" --resume
is 'once' "$status $(test -e runs || echo idle)" '0 idle'

cat >program.cu <<'EOF'
#include <stdlib.h>
#include "standin/launch.h"
__global__ void unused() {}
int main() { return standin_launch("k", 32) || system("echo k 1 32 100 | launcher"); }
EOF
run standin archproof run program.cu --arch sm_90 --time -o program.jsonl -- -I"$ROOT/tests"
is "a user's program is timed" "$status $(cells program.jsonl 'select(.timing) | .kernel + " " + .target' | paste -sd,)" \
    '0 (bench) k sm_90,(bench) sm_90'
run archproof run program.cu --arch sm_90 --time -o program.jsonl -- -I"$ROOT/tests"
untimed 'a program with no GPU' 'NOT TIMED: there is no GPU'

cat >tested.c <<'EOF'
#include "standin/launch.h"
int main(void) { standin_launch("k", 32); }
EOF
cc -I"$ROOT/tests" tested.c -o tested -ldl
# suite NAME LAUNCH...: times a suite with a test for each launch.
suite() {
    run standin archproof run --time -o "$1.jsonl" --test "./tested; echo 1..$(($# - 1));
        $(printf "echo %s | launcher; " "${@:2}") seq -f 'ok %g - test' $(($# - 1))"
}
suite one 'k 1 32 100'
suite more 'k 1 32 100' 'k 1 32 100' 'new 1 32 900'
run archproof compare one.jsonl more.jsonl
exits 'new tests are no slowdown' 0
has 'which is said' "$out" 'The sides ran other tests'
suite more 'k 1 32 120' 'new 1 32 900'
run archproof compare one.jsonl more.jsonl
exits 'and hide none' 1
suite two 'k 1 32 100' 'shaped 64 256 100'
suite more 'k 1 32 100' 'shaped 512 32 500' 'new 1 32 1'
run archproof compare two.jsonl more.jsonl
untimed 'new tests beside a kernel in a slower shape' 'cannot tell a slowdown'

cat >layout.c <<EOF
#include <cupti.h>
#include "$ROOT/shim/timer/cupti.h"
#define SAME(own, real) _Static_assert(offsetof(KernelRecord, own) == offsetof(CUpti_ActivityKernel9, real), #own);
SAME(registers, registersPerThread) SAME(start, start) SAME(end, end) SAME(grid, gridX) SAME(block, blockX)
SAME(static_shared, staticSharedMemory) SAME(dynamic_shared, dynamicSharedMemory) SAME(name, name)
_Static_assert(offsetof(Resource, module) == offsetof(CUpti_ResourceData, resourceDescriptor) &&
    offsetof(ModuleResource, cubin) == offsetof(CUpti_ModuleResourceData, pCubin), "modules");
_Static_assert(+KIND_CONCURRENT_KERNEL == +CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && +DOMAIN_RESOURCE == +CUPTI_CB_DOMAIN_RESOURCE &&
    +RESOURCE_MODULE_LOADED == +CUPTI_CBID_RESOURCE_MODULE_LOADED && +FLUSH_FORCED == +CUPTI_ACTIVITY_FLAG_FLUSH_FORCED &&
    +ERROR_MULTIPLE_SUBSCRIBERS == +CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, "numbers");
EOF
if nvcc -E layout.c &>/dev/null; then
    ok "the timer's records are laid out as CUPTI's" nvcc -c layout.c
else
    echo "ok $((++test_count)) # SKIP needs CUPTI's headers"
fi
finish
