#!/bin/bash
# The shim, `--as` and `--driver`, on the stand-in driver with real builds. tests/gpu/pretend.sh runs the code.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/standin.sh
. "$ROOT/tests/standin.sh"
cp "$ROOT/tests/shim/client.cu" .
export STANDIN_LOG=$PWD/log

archs='sm_75 sm_90 sm_120 compute_90'
# try ACT AS [OPTION...]
try() { ACT=$1 run standin archproof run client.cu --toolkit 13.0 --arch "$archs" --as "$2" -o out.jsonl "${@:3}"; }
# as GPU FILTER: over the cell that ran as that GPU, or with `null` over the native cubin's.
as() { cells out.jsonl "select(\"\\(.as)\" == \"$1\" and (.as or .target == \"sm_90\")) | $2"; }
both() { echo "$(as null .outcome) $(as 7.5 '"\(.outcome) \(.cause)"')"; }

try describe 'Tesla T4, rtx 4090;12.0 future'
is 'each GPU takes the one target that it would load' "$(cells out.jsonl 'select(.as) | "\(.as) \(.target) \(.outcome)"')" \
    $'12.0 sm_120 wrong\n7.5 sm_75 wrong\n8.9 sm_75 no-load\nfuture compute_90 wrong'
is 'a GPU with no code is refused, as expected' "$(as 8.9 '"\(.cause) \(.verdict)"')" 'no-image expected-failure'
has 'natively nothing changes' "$(as null .diagnostic)" 'gpu 9.0 shared 227 clusters 1 ptx 90 threads 1024 blocks 4'
has 'as Turing' "$(as 7.5 .diagnostic)" 'gpu 7.5 shared 64 clusters 0 ptx 75 threads 512 blocks 2'
has 'as a newer GPU' "$(as 12.0 .diagnostic)" 'gpu 12.0 shared 99 clusters 1 ptx 120 threads 1024 blocks 3'
has 'in the future' "$(as future .diagnostic)" 'gpu 13.0 shared 227 clusters 1 ptx 90'
ok "the driver gets Turing's code, assembled for the real GPU" grep -qx 'cubin from compute_75' log

try launch all
exits 'a sound program passes' 0
is 'as each GPU that it has code for' "$(cells out.jsonl 'select(.outcome == "passed") | "\(.as) \(.gpu)"' | uniq)" \
    "$(printf '%s Stand-in H100\n' 12.0 7.5 9.0 null)"
is 'its kernels are recorded' "$(as 7.5 '"\(.launched) \(.not_launched)"')" '["plain"] ["hungry"]'
for mark in 'table:=  ran as that GPU' 'markdown:| client.cu | ran as | **ran** | **ran** |' 'tap:evidence: ' \
    'junit:<system-out>ran as T4 and passed' 'html:"style":"pretended"' 'csv:,true,7.5,580.65.06,T4' \
    'github:2 ran and passed, 3 ran as another GPU and passed' 'table:Never launched: hungry.'; do
    run archproof report out.jsonl --format "${mark%%:*}"
    has "$mark" "$out" "${mark#*:}"
done

for act in 'launch opt-in+1' registers 'registers per-thread' cooperative cluster 'launch node'; do
    try "$act" 7.5
    is "$act: over Turing's limit alone" "$(both)" 'passed wrong resource-limit'
    as 7.5 .diagnostic >>said
done
for part in 'plain asks for 65537 bytes of shared memory, and the limit is 65536' \
    'hungry asks for 1[0-9]* registers in a block, and the limit is 65536' \
    'plain asks for 100 blocks in a cooperative grid, and the limit is 40'; do
    ok "$part" grep -q "^over the limit of T4: $part" said
done
for row in 'launch opt-in:passed passed null' 'idle:built built null' 'capture:built built null' \
    'capture graph:passed passed null' 'fault:crashed crashed other' 'fault reset:crashed crashed other'; do
    try "${row%:*}" 7.5
    is "$row" "$(both)" "${row#*:}"
done
try crowd 7.5
is 'threads and a forked child are all seen' "$(as 7.5 '"\(.outcome) \(.launched)"')" 'passed ["hungry","plain"]'
try 'launch turing' 7.5
has 'coverage names what only one GPU reaches' "$out" $'1 of 2 on Stand-in H100; 2 of 2 as T4.\nLaunched only as T4: hungry.'

cat >library.c <<'EOF'
#include "launch.h"
int work(void)
{
    int major, (*ask)(int *, int, int) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDeviceGetAttribute");
    return ask(&major, 75, 0) || major != 9 || standin_launch("gemm", 32);
}
EOF
gcc -shared -fPIC -I"$ROOT/tests/standin" library.c -o libcublas.so.13 -ldl
export LIBRARY=$PWD/libcublas.so.13
try library 7.5
is "work that is all in NVIDIA's libraries gives no verdict" "$(both)" 'passed built null'
try 'launch library' 7.5
is 'beside own work they get true answers' "$(both)" 'passed passed null'
has 'and the cell says so' "$(as 7.5 .warning)" "NVIDIA's libraries ran natively, not as the other GPU: libcublas.so.13"

# Its cubins differ from the program's, whose PTX would otherwise serve for both.
nvcc -shared -Xcompiler -fPIC -Xptxas -O0 -gencode arch=compute_75,code=sm_75 -gencode arch=compute_90,code=sm_90 \
    client.cu -o libother.so
export LIBRARY=$PWD/libother.so
try 'launch library' 7.5
has 'a program that can be swapped only in part has no verdict' "$(as 7.5 '"\(.outcome): \(.reason)"')" \
    'built: libother.so has a cubin for sm_75'
mkdir project && cp client.cu project
for row in 'launch library:passed' 'launch library complain:built'; do
    ACT=${row%:*} run standin archproof run project --as 7.5 -o out.jsonl --test ./client \
        --build 'nvcc -gencode arch=compute_75,code=sm_75 -gencode arch=compute_90,code=sm_90 client.cu -o client'
    is "a project with another's library, $row" "$(as 7.5 .outcome)" "${row#*:}"
    as 7.5 .warning >>said
done
has 'which is named' "$(<said)" "other people's code ran natively, not as the other GPU: libother.so"

printf 'sources: [client.cu]\ntoolkit: 13.0\narch: %s\nas: [T4]\nexpect: [{as: 7.5, outcome: wrong}]\n' "$archs" >as.yaml
ACT=registers run standin archproof run as.yaml -o out.jsonl
is 'a matrix file names GPUs, and what to expect of each' "$status $(as 7.5 .verdict)" '0 expected-failure'
sed -i '/"as":"7.5"/,$d' out.jsonl
ACT=launch run standin archproof run as.yaml -o out.jsonl --resume
is 'a resumed run does what is left' "$(as null '.launched[]') $(as 7.5 '.launched[]')" 'hungry plain'

run archproof build client.cu --toolkit 13.0 --arch "$archs" --bundle bundle -o built.jsonl
ACT=launch run standin archproof run bundle --as 7.5 -o out.jsonl
is 'a bundle brings its PTX' "$(both)" 'passed passed null'
rm -r bundle/ptx
for act in launch registers describe; do
    ACT=$act run standin archproof run bundle --as 7.5 -o out.jsonl
    has "$act: without it there is no verdict" "$(as 7.5 '"\(.outcome): \(.reason)"')" 'built: the binary has a cubin for sm_75'
done

archs=sm_120 try launch 12.0 -- -DTOO_NEW
has 'nor where the PTX is too new for the real GPU' "$(as 12.0 '"\(.outcome): \(.reason)"')" \
    'built: its PTX does not assemble for sm_90'

run archproof list client.cu --toolkit 13.0 --as 8.6,6.1
has 'without --arch, the targets that can be built are added' "$out" sm_86
refuses 'an unknown GPU' 2 "cannot run as 'RTX 9090'" archproof list client.cu --as 'RTX 9090'
refuses 'no such capability' 2 "cannot run as '8.5'" standin archproof run bundle --as 8.5

mkdir -p newer/cuda-compat
cp "$BUILD/standin/libcuda.so.1" newer/cuda-compat/libcuda.so.595.45.04
ln -s libcuda.so.595.45.04 newer/cuda-compat/libcuda.so.1
try launch 7.5 --driver system --driver newer
is 'each driver runs every cell' "$(cells out.jsonl 'select(.target == "sm_75") | "\(.driver) \(.as) \(.outcome)"')" \
    $'580.65.06 7.5 passed\n580.65.06 null no-load\n595.45.04 7.5 passed\n595.45.04 null no-load'
STANDIN_INIT=804 refuses 'a driver that the GPU refuses' 3 '(804)' standin archproof run bundle --driver newer
XDG_DATA_HOME=$PWD refuses 'one that is not installed' 3 'archproof add driver=590' standin archproof run bundle --driver 590
refuses 'a folder without one' 2 libcuda.so.1 standin archproof run bundle --driver bundle
finish
