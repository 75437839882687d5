#!/bin/bash
# Faults of a Makefile get their cause and their line, in every report. tests/slow/setup.t has CMake's, and the cures.
# shellcheck disable=SC2016 # The variables are Make's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/advice.sh"
. "$ROOT/tests/records.sh"
unset LIBRARY_PATH

# makefile NAME FIRST_LINE COMMAND
makefile() { printf '%s\nall:\n\t%s\n' "$2" "$3" | project "$1" Makefile; }
each='nvcc -gencode arch=compute_$(SMS),code=sm_$(SMS) -cubin plain.cu'

makefile dot 'SMS = 8.6' "$each"
blames dot arch-list 'Makefile:1 .*arch=compute_86,code=sm_86'
makefile spaces 'SMS = 80 86' "$each"
blames spaces arch-list 'Makefile:3 .*foreach'
makefile semicolons 'SMS = 80;86' "$each"
blames semicolons arch-list 'Makefile:1 .*with spaces'
makefile no-answer 'SMS = $(shell nvidia-smi --query-gpu=compute_cap --id=99 2>&1 | grep -x "[0-9.]*")' "$each"
blames no-answer arch-list 'Makefile:1 .*no GPU answers'
makefile dropped $'# SMS = 60\nSMS = 60' "$each"
blames dropped arch-dropped 'Makefile:2 .*Take sm_60 off.*from sm_75'
makefile from-outside 'SMS = $(MY_ARCH)' "$each"
MY_ARCH=60 blames from-outside arch-dropped 'MY_ARCH=60'
makefile unquoted 'LIST = 80;86' 'echo -DCMAKE_CUDA_ARCHITECTURES=$(LIST)'
blames unquoted arch-list 'Makefile:1 .*in quotes'
makefile lto 'LTO = -dlto' 'nvcc $(LTO) -gencode arch=compute_80,code=sm_80 -dc plain.cu'
blames lto arch-list 'Makefile:1 .*code=lto_80'
makefile stray 'SMS = sm_80 sm_86' 'nvcc -arch=$(SMS) -c plain.cu -o plain.o'
blames stray arch-list 'Makefile:1 .*a flag of its own'
lacks "a call that nvcc refuses did reach it" "$(cells stray.jsonl .warning)" 'never reached'
makefile host-flag 'FLAGS = -O2 -fPIC' 'nvcc $(FLAGS) -c plain.cu'
blames host-flag unknown-flag 'Makefile:1 .*-Xcompiler=-fPIC'
makefile removed 'LIBS = -lnvToolsExt' '$(CXX) -shared driver.cpp -fPIC $(LIBS)'
blames removed api-removed 'Makefile:1 .*nvtx3'
makefile stub 'LIBS = -lcuda' '$(CXX) -nostdlib -Wl,-nostdlib driver.cpp $(LIBS)'
blames stub driver-stub 'Makefile:1 .*lib64/stubs'
makefile host-file '' '$(CC) -I$(CUDA_HOME)/include -c h.c'
printf '#include <cuda_runtime_api.h>\nint khz(struct cudaDeviceProp p) { return p.clockRate; }\n' >host-file/h.c
LC_ALL=C.UTF-8 blames host-file api-removed cudaDeviceGetAttribute --diagnose
lacks "--diagnose is not recommended to its user" "$out$err" --diagnose

makefile default '' 'nvcc -ptx k.cu'
blames default arch-default 'Makefile:3 .*-arch=sm_80'
makefile unused 'GENCODE = -arch=sm_80' 'nvcc $(GENCODES) -ptx k.cu'
blames unused arch-list 'Makefile:1 .*every nvcc call'
makefile conditional $'ifndef A\nifeq ($(B),1)\nifdef C\nendif\nARCH = -arch=sm_80\nendif\nendif' 'nvcc $(ARCH) -ptx k.cu'
blames conditional arch-list 'Makefile:2 .*that test'
makefile own-list 'ARCH = -arch=compute_80' 'nvcc $(ARCH) -ptx plain.cu'
blames own-list configure 'Makefile:1 .*--force-arch' --arch compute_86
makefile native 'ARCH = -arch=native' 'nvcc $(ARCH) -ptx plain.cu'
run archproof build native
has "native is told of, though it builds" "$out" 'Makefile:1: The arch is `native`'

for format in table markdown html github; do
    run archproof report default.jsonl --format $format
    ok "$format has the cause and the fix" grep -qz 'Cause: .*default.*Fix: Makefile:3' <<<"$out"
done
has "the annotation is on the script's line" "$out" '::error file=Makefile,line=3,'

# What needs a tool that fails, or a GPU. Each kernel is named for its cause and a word of its fix.
slip='a.cu(1): error: expected a ";"'
tried() { echo "\"tried\":[$(printf '{"change":"%s","value":"%s","outcome":"built"}\n' "$@" | paste -sd,)]"; }
configuring='"stage":"configure"'
{
    failed compiler-crash/-Xcicc 13.0.88 sm_80 "nvcc error   : '\"\$CICC_PATH/cicc\"' died due to signal 11"
    failed compiler-crash/-Xptxas 13.0.88 sm_80 'ptxas fatal   : (C7907) Internal compiler error.'
    failed compiler-crash/plainer 13.0.88 sm_80 'b.cu(4): internal error: assertion failed at: "lower_il.c", line 9'
    failed compiler-crash/-dlto 13.0.88 sm_80 'nvlink fatal   : Internal error: reference to deleted section'
    failed compiler-crash/signature 13.0.88 sm_80 '/tmp/tmpxft_1-6_a.cudafe1.stub.c:9:2: error: reference is ambiguous'
    failed compiler-version/13.2 13.0.88 sm_80 "$slip" "$(tried toolkit 13.2.51)"
    failed needs-flag/-G 13.0.88 sm_80 "$slip" "$(tried drop-flag -G)"
    failed needs-flag/-D__CUDA_NO 13.0.88 sm_80 "$slip" "$(tried toolkit 13.2.51 cub 3.2.0 drop-flag -D__CUDA_NO)"
    failed other/-DNEW 13.0.88 sm_80 "$slip" "$(tried drop-flag -DNEW)"
    failed other/purpose 13.0.88 sm_80 $'a.cu(1): error: static assertion failed with "cannot find -lcuda"'
    failed driver-stub/allow-shlib 13.0.88 host $'ld: a.so: undefined reference to `cuInit\'\nld: warning: libcuda.so.1, needed by a.so, not found'
    ran driver-stub/rpath 13.0.88 sm_90 crashed '"cuda_error":34'
    ran driver-stub/dlopen 13.0.88 sm_90 no-load '"diagnostic":"libcuda.so.1: cannot open shared object file"'
    failed api-removed/nvtx3 12.9.86 host 'CMake Error at cuda.cmake:70 (message): Failed to find nvToolsExt' "$configuring"
    failed library-missing/Install 12.4.131 host '/usr/bin/ld: cannot find -lnvToolsExt: No such file or directory'
    failed library-missing/cuda=12.9 12.9.86 host '/usr/bin/ld: cannot find -lcublas' '"add_line":"archproof add cuda=12.9 cublas"'
    failed api-removed/CMP0146 13.0.88 host 'By not providing "FindCUDA.cmake" in CMAKE_MODULE_PATH' "$configuring"
    failed 'arch-list/8.0;8.6' 13.0.88 host 'ValueError: Unknown CUDA arch (8.0,8.6) or GPU not supported' "$configuring"
    failed arch-default/TORCH_CUDA_ARCH_LIST 13.0.88 host $'IndexError: list index out of range\nFile "e.py", line 1, in _get_cuda_arch_flags' "$configuring"
    failed configure/cmake\>=3.26 13.0.88 host 'CMake 3.26 or higher is required.  You are running version 3.25.1' "$configuring"
    failed configure/MODEL=VALUE 13.0.88 host 'CMake Error at CMakeLists.txt:9 (message): MODEL is unspecified' "$configuring"
    failed library-missing/Boost_ROOT 13.0.88 host '  Could NOT find Boost (missing: Boost_INCLUDE_DIR)' "$configuring"
} | results made.jsonl
while read -r kernel cause; do
    out=$(archproof explain made.jsonl "$kernel")
    is "$kernel: the cause" "$cause" "${kernel%/*}"
    has "$kernel: the fix" "$(part Fix <<<"$out")" "${kernel#*/}"
    [[ $kernel == *cuda=* ]] || lacks "$kernel: no line for add without the field" "$out" 'archproof add cuda'
done < <(cells made.jsonl '"\(.kernel) \(.cause)"')
finish
