#!/bin/bash
# nvcc's steps, replayed for several targets at once, give each the verdict that it has alone; and what is kept of them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/light.sh"
. "$ROOT/tests/compiler.sh"
. "$ROOT/tests/standin.sh"

# on ARCH CODE: a source that has CODE in that arch's device pass only.
on() { printf '#if __CUDA_ARCH__ == %s0\n%s\n#endif\n__global__ void k(int *x) { *x = 1; }\n' "$1" "$2"; }
endings() { each '.stage // .outcome'; }
calls() { echo "$(spy_calls ' -E ') preprocessed, $(spy_calls ' -c ') compiled"; spy_forget; }

on 80 '' >sound.cu
light sound.cu --arch 'sm_80 compute_80 sm_90' --host-cxx "$SPY"
is "the host's work is done once, and a cubin and its PTX share a pass" "$(calls)" "3 preprocessed, 1 compiled"
is "each has its own figures" "$(each '.build | [.registers > 0, .compile_seconds > 0, .kernels[].name]')" \
    '[true,true,"k"]; [false,true,"k"]; [true,true,"k"]'
light sound.cu --arch 'sm_70 sm_86 sm_100 sm_100f compute_100f' --host-cxx "$SPY"
is "targets that nvcc refuses together, or at all" "$(endings)" "plan; built; built; built; built"
has "cost one more plan" "$(calls)" ", 2 compiled"
light sound.cu --arch 'sm_80 sm_90' -- --no-such-flag
is "a flag that nvcc refuses" "$(each '[.outcome, .stage, .not_cached != null]')" '["build-failed","plan",true]; ["build-failed","plan",true]'
light sound.cu --arch 'sm_80 sm_90' --host-cxx "$SPY" -- -Xcompiler=-DHOME=~
is "a plan that only a shell can follow is left to nvcc" "$(endings), $(calls)" "built; built, 4 preprocessed, 2 compiled"

cat >body.cu <<'EOF'
__global__ void only_there(int *x) {
#if __CUDA_ARCH__ == 750
    asm("redux.sync.add.s32 %0, %1, 0xffffffff;" : "=r"(*x) : "r"(x[1]));
#endif
}
EOF
light body.cu --arch 'sm_75 sm_80'
has "a target that ptxas refuses still shows that a kernel has a body" "$(endings) $(each .warning)" "assemble; built null; kernel only_there"

# fails NAME STAGES CODE
fails() {
    on 80 "$3" >k.cu
    light k.cu --arch 'sm_80 compute_80 sm_90'
    is "$1" "$(endings), $(alone 'sm_80 sm_90' -c k.cu)" "$2, build-failed; built"
}
fails "one arch's preprocessor fails" "compile; compile; built" '#include "absent.h"'
has "and may not have read all" "$(each .not_cached)" "preprocessor stopped"
fails "its front end fails" "compile; compile; built" '__device__ int f() { return unknown; }'
is "with its own words" "$(each '[.diagnostic // "" | scan("\"unknown\" is undefined")] | length')" "1; 1; 0"
fails "its stub does not compile" "compile; compile; built" '__constant__ int c; __global__ void j(int *x) { *x = c; }'

echo 'constexpr int archs[] = {__CUDA_ARCH_LIST__}; static_assert(sizeof archs > 4, "alone");' >list.h
fails "only one device pass reads the arch list" "compile; compile; built" '#include "list.h"'

echo '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }' >k.cu
light k.cu --arch 'compute_80 sm_90 compute_90 compute_90a'
is "PTX that does not assemble is bad, unless nvcc's own check of it fails" \
    "$(each '"\(.outcome) \(.stage)"'), $(alone 'compute_80 compute_90' -c k.cu)" \
    "bad-ptx assemble; build-failed assemble; build-failed assemble; built null, built; build-failed"

printf '#ifndef __CUDA_ARCH__\nint f() { return unknown; }\n#endif\n' >host.cu
light host.cu --arch 'sm_80 sm_90'
is "a fault in the host's code fails every target" "$(each '[.stage, (.diagnostic | test("unknown"))]')" '["compile",true]; ["compile",true]'
printf '#warning said\n#if __CUDA_ARCH__ == 900\n__device__ void f() { int idle; }\n#endif\n' >warns.cu
light warns.cu --arch 'sm_80 sm_90'
is "a target counts the warnings of its own steps" "$(each .build.warnings)" "2; 3"

mkdir -p one two
echo '#define WHO 1' >one/who.h
echo '#error two' >two/who.h
printf '#include <who.h>\n' >who.cu
for folder in one two; do
    jq -n --arg folder "$PWD/$folder" --arg command "nvcc ${LIGHT[*]} -I. -arch=sm_80 -c $PWD/who.cu" --arg file "$PWD/who.cu" \
        '[{directory: $folder, file: $file, command: $command}]' >db.json
    run archproof build -p db.json --arch sm_80 -o r.jsonl
    each .outcome >>folders
done
is "one command in two folders has two answers" "$(xargs <folders)" "built build-failed"
light sound.cu --arch sm_80 --toolkit 13.0 && light sound.cu --arch sm_80 --link
has "--link is not answered by a build without it" "$(each .warning)" "the linker finds no main"

cat >program.cu <<EOF
#include "$ROOT/tests/standin/launch.h"
__global__ void work(int *x) { *x = 1; }
int main() { return standin_launch("work", 32); }
EOF
bundle() {
    spy_forget
    rm -rf bundle
    light program.cu --arch 'sm_80 sm_90' --host-cxx "$SPY" --cache kept --bundle bundle
    find bundle/binaries bundle/ptx -type f | sort | xargs md5sum
}
whole=$(bundle)
is "a program and its PTX come from the cache" "$(bundle), $(spy_calls)" "$whole, 0"
run standin archproof run program.cu --arch 'sm_80 sm_90' --host-cxx "$SPY" --cache kept -o r.jsonl -- "${LIGHT[@]}"
is "and run" "$(each '[.kernel, .outcome]'), $(spy_calls)" '["program.cu","no-load"]; ["program.cu","passed"], 0'
binary=$(basename bundle/binaries/*)
rm "kept/entries/${binary:0:2}/${binary:2}"
is "a manifest whose program has gone is a miss" "$(bundle | wc -l), $(spy_calls --verbose)" "3, 1"
grep -rl "$(basename "$(find bundle/ptx -type f -print -quit)")" kept/entries | xargs rm
is "and so is one whose PTX has" "$(bundle | wc -l), $(spy_calls --verbose)" "3, 1"
finish
