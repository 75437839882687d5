#!/bin/bash
# Each hook of the shim, on the stand-in driver: what the program is told, what reaches the driver, and the cell.
# tests/shim/scenes has the programs. After a result, "!" means that the call never reached the driver.
# In a sanitized build they run under AddressSanitizer, and those with threads under ThreadSanitizer too.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/standin.sh"
# shellcheck source=tests/shim/scenes.sh
. "$ROOT/tests/shim/scenes.sh"
nm -D --defined-only "$BUILD/shim/libcuda.so.1" | grep -oP ' T \Kcu\w+' | sort >exported
make_images
SANITIZER=$(grep -q __asan_init "$BUILD/archproof" && echo address)
make_players "$SANITIZER"

# This waits five seconds for a kernel, so it goes on beside the rest.
mkdir endless && cp hooks endless
(cd endless && standin archproof run --test "$BEFORE./hooks left_running" -o r.jsonl &>/dev/null) &

# The GPU. The figures are those of the CUDA programming guide's table of compute capabilities.
# 5.3 is a Jetson Nano, 7.5 a T4 and 8.6 an RTX 3090.
h100='9.0 9.0 sms 132 threads 2048 blocks 32 shared 228 227 1 registers 64 clock 2000 features 1111111'
scene 5.3,7.5,8.6,12.0 device
tells native "$h100" built
tells 5.3 '5.3 5.3 sms 1 threads 2048 blocks 32 shared 64 48 0 registers 32 clock 922 features 0000000'
tells 7.5 '7.5 7.5 sms 40 threads 1024 blocks 16 shared 64 64 0 registers 64 clock 1590 features 1000000'
tells 8.6 '8.6 8.6 sms 82 threads 1536 blocks 16 shared 100 99 1 registers 64 clock 1740 features 1111000'
tells 12.0 '12.0 12.0 sms 170 threads 1536 blocks 24 shared 100 99 1 registers 64 clock 2407 features 1111110'
HOOKS_IN=./libcublas.so.13 scene 7.5 device
tells 7.5 "$h100"
scene 7.5 no_device
tells 7.5 '101 101 -2'
scene 7.5,12.0 hopper
tells native '0 0 0 0' 'passed work'
tells 12.0 '0 0 0 0' 'passed work'
tells 7.5 '801! 801! 801! 801!' 'passed work' 'needs clusters, which that GPU lacks'
STANDIN_GPUS=A100:80 scene 9.0 hopper
tells 9.0 '801 801 801 801' built 'which the real GPU lacks'
scene 7.5 lookup exported
tells native '500 0 1 1' 'passed work'
tells 7.5 '500 0 1 1' 'passed work'
scene 7.5 newer_form
tells native 0 'passed work'
tells 7.5 0 'passed work'
scene 7.5 newer_form called
tells native '0 55' 'passed work'
tells 7.5 '0 55' built 'a form of cuGraphAddNode'

# The rest of a product. NVIDIA's data sheet gives a T4 16 GB, of which the driver has 14.8 GiB, and a bus of 256 bits.
scene T4,B200 product
tells native 'Stand-in H100,Sta 80 80 68 L2 50'
tells 7.5 'Tesla T4,Tes 14 14 14 L2 4'
has 'a larger product is reported as it is' "${told[10.0]}" 'NVIDIA B200,NVI 17'
HOOKS_IN=./libcublas.so.13 scene T4 product
tells 7.5 'Stand-in H100,Sta 80 80 68 L2 50'
true_nvml='Stand-in H100 9.0 9 memory 80 1 80 79 bus 5120 clock 2000 7'
for library in libnvidia-ml.so.1 "$BUILD/standin/libnvidia-ml.so.1"; do
    scene T4 nvml "$library"
    tells native "$true_nvml"
    tells 7.5 'Tesla T4 7.5 6 memory 14 2 14 12 bus 256 clock 1590 7'
done
HOOKS_IN=./libcublas.so.13 scene T4 nvml libnvidia-ml.so.1
tells 7.5 "$true_nvml"
HOOKS_FAIL=1 scene A100 unknown
tells 8.0 '' 'wrong work'
HOOKS_FAIL=1 scene T4,A100 unknown read
tells 7.5 '' 'wrong work'
tells 8.0 '' built 'attribute 108, which is not known'
scene A100 unknown read
tells 8.0 '' 'passed work'
scene T4,Orin managed
tells 7.5 "$(repeat 10 0)"
tells 8.7 "$(repeat 8 101!) 0 0" built 'needs concurrent managed access'
scene T4,4090 features
tells native "$(repeat 6 0)"
tells 7.5 '801! 215! 1! 1! 0 0'
tells 8.9 '801! 0 0 0 0 0'

# Memory.
HOOKS_FAIL=1 scene T4 allocations
tells native "$(repeat 20 0)"
tells 7.5 "$(repeat 6 '0 2! 0') 0 0" 'wrong work' '8192 MiB of memory with 8192 in use'
has 'which is a limit' "${words[7.5]}" resource-limit
HOOKS_IN=./libcublas.so.13 scene T4 allocations
tells 7.5 "$(repeat 20 0)"
scene T4 lifetimes
tells 7.5 '0 0 0 0 0 0 free 6 0 0 free 10 free 9 free 13 free 13'
scene B200 gibibytes 60
tells 10.0 0 'passed work'
HOOKS_FAIL=1 scene T4,B200 gibibytes 100
tells 7.5 2! 'wrong work' resource-limit
tells 10.0 2 built 'more memory than the real GPU has'

# Multiprocessors.
detour() { echo "record wait@$1 launch@$1 record@$1 wait"; }
scene 'T4,L4,H100 PCIe,B200' wide work
tells native '0 launch'
tells 7.5 "0 $(detour 40)" 'passed work'
tells 8.9 "0 $(detour 58)" 'passed work'
tells 9.0 "0 $(detour 120)" 'passed work' "more multiprocessors than that GPU's 114: the driver rounds"
tells 10.0 '0 launch' 'passed work'
lacks 'where they are kept to, nothing is said' "${words[7.5]}${words[8.9]}${words[10.0]}" multiprocessors
scene T4 wide reset
tells 7.5 "0 $(detour 40) launch destroy $(detour 40)"
scene T4 wide roomy
tells 7.5 '0 record wait@40 launch@40 launch' 'passed roomy' 'refuses one in a green context'
scene T4 wide graph
tells 7.5 '0 launch' 'passed graph' 'those of a graph are not confined'
scene T4 wide own_context
tells 7.5 '0 launch' 'passed own_context' 'no green context'
STANDIN_CUDA=12020 scene T4 wide work
tells 7.5 '0 launch' 'passed work' 'no green context'
HOOKS_FAIL=1 scene B200 crowded ret
tells 10.0 0 'wrong work'
HOOKS_FAIL=1 scene T4,B200 crowded membar.gl
tells 7.5 0 'wrong work'
tells 10.0 0 built 'which that GPU holds at once'

# Processes that find the driver by themselves.
g++ scenes.o -o pinned "$BUILD/standin/libcuda.so.1" -ldl -pthread ${SANITIZER:+"-fsanitize=$SANITIZER,undefined"} \
    -Wl,--disable-new-dtags,-rpath,"$BUILD/standin"
mkdir copied mock && cp "$BUILD/standin/libcuda.so.1" copied
for way in ./pinned "LD_LIBRARY_PATH=$BUILD/standin ./hooks" 'LD_LIBRARY_PATH=copied ./hooks' \
    "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$BUILD/standin/libcuda.so.580.65.06 ./hooks"; do
    # What is preloaded reaches archproof's helper too, whose own sanitizer would clash with a sanitized shim's.
    SCENE=$way && BEFORE=$([[ $way == *PRELOAD* ]] || echo "$BEFORE") command_as T4 "$way cooperative 73"
    tells native '0 0 0 0' built
    tells 7.5 '720! 720! 720! 0' 'passed work'
done
echo '__thread char large[1 << 16]; char *own(void) { return large; }' | gcc -shared -fPIC -ftls-model=initial-exec -x c - -o libtls.so
SCENE='much static thread-local storage'
command_as T4 'ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=./libtls.so ./hooks cooperative 73'
tells 7.5 '720! 720! 720! 0' 'passed work'
echo 'int cuInit(void) { return 7; }' | gcc -shared -x c - -o mock/libcuda.so.1
echo 'int cuInit(void); int main(void) { return cuInit() != 7; }' | gcc -x c - -x none -Lmock -l:libcuda.so.1 -o mocked
command_as T4 'LD_LIBRARY_PATH=mock ./mocked'
is "a project's own mock of the driver is left to it" "${cell[7.5]}" built

# Its kernels.
registers=$(ptxas -v -arch=sm_75 75.ptx -o /dev/null 2>&1 | sed -n '/hungry/,$p' | grep -oPm1 'Used \K\d+')
scene 7.5 attributes
tells native '1024 32 90 90 49152 1'
tells 7.5 "512 $registers 75 75 49152 1"
scene 7.5 opt_in $((60 << 10))
tells 7.5 '0 0 0' 'passed plain'
scene 7.5 opt_in $((60 << 10 | 1))
tells native '0 0 0' 'passed plain'
tells 7.5 '1! 1! 1!' wrong 'plain asks for 65537 bytes of shared memory, and the limit is 65536'
HOOKS_FAIL=1 STANDIN_GPUS=A10:86 scene 8.0 opt_in $((100 << 10))
tells 8.0 '1 1 1' built 'more shared memory than the real GPU has'
scene 7.5 settings
tells native '0 0 0 0 1'
tells 7.5 '0 912! 912! 0 1'
scene 7.5 occupancy
tells native 'blocks 4 17 best 264x1024 1056x256 924x256 shared 48 48 errors 1 1 1'
tells 7.5 'blocks 2 4 best 40x512 160x256 80x224 shared 48 28 errors 1 1 1'

# Loads. As another GPU the driver gets other code, by whichever function suits it.
unmarked() { told[$1]=${told[$1]//[~!]/}; }
scene 7.5,9.0 loads both.fatbin
tells native "$(repeat 6 '0 from 90')" 'passed plain'
tells 9.0 "$(repeat 6 '0 from 90')" 'passed plain'
unmarked 7.5 && tells 7.5 "$(repeat 6 '0 from 75')" 'passed plain'
scene 8.6 loads 75.ptx
unmarked 8.6 && tells 8.6 "$(repeat 5 '0 from 75')" 'passed plain'
scene 7.5,9.0 loads 90.cubin
tells 9.0 "$(repeat 5 '0 from 90')" 'passed plain'
tells 7.5 "$(repeat 5 209!)" no-load
scene 7.5 loads hopper.fatbin
tells 7.5 "$(repeat 6 209!)" no-load 'no kernel image'
scene 7.5 loads bare.fatbin
tells 7.5 "$(repeat 6 '0 from 90')" built 'not the PTX that it was made from'
STANDIN_LOAD=218 HOOKS_FAIL=1 scene 7.5 loads both.fatbin
tells native "$(repeat 6 218)" wrong
unmarked 7.5 && tells 7.5 "$(repeat 6 218)" built 'the real GPU refuses code'
HOOKS_FAIL=1 scene 7.5 name_missing bare.fatbin
tells 7.5 500 built 'not the PTX that it was made from'
HOOKS_FAIL=1 scene 7.5 name_missing both.fatbin
tells 7.5 500 wrong
scene 7.5 bad_loads
tells native '301 1 1 1 200 500'
tells 7.5 '301 1 1 1 200 500'
scene 7.5 relocatable relocatable.fatbin
tells 7.5 'from 75' 'passed plain'
scene 7.5 handles
tells native '0 -> 0 0 -> 0 0 0 -> 0 0 -> 0 0 -> 0 1' 'passed hungry'
tells 7.5 '0 -> 701 0 -> 701 0 0 -> 701 0 -> 701 0 -> 701 1' wrong "hungry asks for $((1024 * (registers + 7 & ~7))) registers"
scene 7.5 uses hopper.fatbin
tells native '0 0 0 0 0 0 0 0' 'passed plain'
tells 7.5 '209! 209! 209 209 209 209 209 209!' no-load
scene 7.5 unseen_load
tells native 'from 90' 'passed plain'
tells 7.5 'from 90' built 'cannot follow'
scene 7.5 sm_id
tells 7.5 'from 75' 'passed plain'
HOOKS_FAIL=1 scene 7.5 sm_id
tells native 'from 75' 'wrong plain'
tells 7.5 'from 75' built %smid
scene 7.5 link both.fatbin
tells native '0 0 0 from 90 0 0 0 from 90' 'passed plain'
tells 7.5 '0~ 0~ 0 from 75 0~ 0! 0 from 75' 'passed plain'
scene 7.5 link hopper.fatbin
tells 7.5 '0~ 209! 0~ 209!' no-load
scene 7.5 link bare.fatbin
tells 7.5 '0~ 0 0 from 90 0~ 0 0 from 90' built 'not the PTX that it was made from'
printf '.section __nv_relfatbin\n.incbin "relocatable.fatbin"\n' | as -o member.o && ar rc code.a member.o
scene 7.5 link code.a
tells 7.5 '0~ 0~ 0 from 75 0~ 0! 0 from 75' 'passed plain'

# Launches and graphs. Each row: a scene, what it is told and launches, and the same as Turing with too much.
while IFS='|' read -r name fine kernels over left; do
    scene 7.5 "$name"
    tells native "$fine" "passed $kernels"
    tells 7.5 "$fine" "passed $kernels"
    scene 7.5 "$name" over
    tells native "$fine"
    tells 7.5 "$over" "$left" 'over the limit of T4'
done <<EOF
launches|0 0 0 0 0 0|a b c d e f|$(repeat 6 701!)|wrong
nodes|0 0 0 0 0 1|a b c d|0 $(repeat 4 701!) 1|wrong
instantiate|0 0 0 0 0 0 0|a b c d e|$(repeat 5 720!)|wrong
updates|0 0 0 0 0 910 1|a b c d e|701! 701! 701! 720! 720! 910 1|passed first
nested|0|inner|720!|wrong
exchanged|0 0|a b outer|720! 720!|passed first outer
EOF
scene - nested conditional
tells native 0 'passed (a conditional graph node)'
scene - nodes idle
tells native '0 0 0 0 0 1' built
for way in '1 idle' '2 idle'; do
    scene - capture "$way"
    tells native '0 0' built
done
scene 5.2,7.5 cooperative 40
tells 7.5 '0 0 0 0' 'passed work'
tells 5.2 '801! 801! 801! 0'
scene 7.5 cooperative 41
tells native '0 0 0 0'
tells 7.5 '720! 720! 720! 0' 'passed work' '41 blocks in a cooperative grid, and the limit is 40'
scene 7.5,12.0 cluster 2
tells 12.0 0 'passed work'
tells 7.5 912! wrong '2 blocks in a cluster'
scene 12.0 cluster 16
tells 12.0 912 built 'only known to take 8'
HOOKS_FAIL=1 scene Thor cluster 16
tells 11.0 912! wrong '16 blocks in a cluster, and the limit is 8'
scene 8.6,12.0 overlap
tells native '0 overlap 1 priority 1'
tells 12.0 '0 overlap 1 priority 1'
tells 8.6 '0 overlap 0 priority 1'
scene 7.5 refusals
tells native '1 1 1 1 1 1 701' 'passed work' 'greedy asks for 512 threads in a block, and the limit is 256'
tells 7.5 '1 1 1 1 1 1 701' 'passed work' 'wide asks for 2048 threads in a block, and the limit is 1024'
has 'a refusal names the shape' "${words[native]}" 'deep, with 1x1x1 blocks of 32x1x1 threads and 51200 bytes'
has 'and the missing opt-in' "${words[native]}" 'without opting in, and the limit is 49152'
HOOKS_IN=./libcublas.so.13 scene 7.5 cooperative 41
tells 7.5 '0 0 0 0' built "NVIDIA's libraries"
HOOKS_IN=./site-packages/torch/libtorch.so scene 7.5 launch
tells native 0 passed
tells 7.5 0 built "other people's code"

# Faults.
scene - reads work
tells native "$(repeat 14 0)" 'passed work'
scene - reads fault
tells native "$(repeat 14 700)" 'passed fault' 'the GPU faulted'
for ending in cuCtxDestroy{,_v2} cuDevicePrimaryCtx{Reset,Release}{,_v2}; do
    scene - unread "$ending"
    tells native 0 'crashed fault' 'the GPU faulted'
done
scene - ends_in_capture
tells native '0 0' 'crashed fault work'

# tests_of RUNNER WANTED: the outcome and the kernels of each test of the last command.
tests_of() {
    is "${SANITIZER:+$SANITIZER: }$1" "$(cells r.jsonl 'select(.kernel | startswith("(test) ")) |
        [.kernel[7:], .outcome] + (.launched // []) | join(" ")' | paste -sd,)" "$2"
    lacks "and no sanitizer speaks" "${told[native]}" Sanitizer
}

# What uses threads, of the program's or of the shim's own.
threaded() {
    scene 7.5 crowd
    local kernels
    kernels=$(printf '%s\n' child{0..7} common k{0..199} | sort | xargs)
    tells native '0 0 0 0 0 0' "passed $kernels"
    tells 7.5 '0 0 0 0 0 0' "passed $kernels"
    scene 7.5 crowded_loads
    tells 7.5 '701 701 701' wrong
    scene - other_context
    tells native 1 'crashed fault work'
    command_as - './googletest --gtest_output="xml:$ARCHPROOF_JUNIT" launch:a capture:0 capture:1 capture:2 capture:3 capture:4 capture:5 launch:fault launch:b'
    tests_of "GoogleTest's tests are told apart, and no capture is spoiled" \
        "$(printf 'T.capture:%s passed captured,' {0..5})T.launch:a passed a,T.launch:b built,T.launch:fault crashed fault"
}
threaded

printf 'add_test(%s %s launch %s)\n' a "$PWD/hooks" a b "$PWD/hooks" fault >CTestTestfile.cmake
command_as - 'ctest --output-junit "$ARCHPROOF_JUNIT"'
tests_of "and CTest's" 'a passed a,b crashed fault'
cat >t.py <<'EOF'
import ctypes
play = ctypes.CDLL("./libscenes.so").play
def test_a(): play(b"launch", b"a")
def test_b(): play(b"launch", b"fault")
EOF
command_as - "${SANITIZER:+ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD=$(gcc -print-file-name=libasan.so) }"'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest-3 -s t.py --junitxml "$ARCHPROOF_JUNIT"'
tests_of "and pytest's" 't.test_a passed a,t.test_b crashed fault'

# A process that cannot reach what archproof left for it must not pass for another GPU.
command_as 7.5 'find "${LD_LIBRARY_PATH%%:*}" -type f ! -name "lib*" -delete; ./hooks launch'
has 'without its settings the shim stops the program' "${told[7.5]}" 'archproof: cannot read'
lacks 'which is no pass' "${cell[7.5]}" passed
command_as 7.5 './hooks launch; find "${LD_LIBRARY_PATH%%:*}" -type f -newer hooks ! -name "lib*" ! -name settings -delete; ./hooks launch more'
tells 7.5 $'0 done\n0' built 'could not be written'

wait $!
has 'a kernel that never ends neither holds its process nor keeps its exit handlers from running' "$(cells endless/r.jsonl '"\(.outcome): \(.warning)"')" \
    'passed: a kernel was still running'

if [[ $SANITIZER ]]; then
    SANITIZER=thread
    make_players thread
    threaded
fi

is 'every hook is called here' "$(sort -u called)" "$(<exported)"
comm -13 <(sort -u called) exported | sed 's/^/# no scene calls /' >&2
finish
