#!/bin/bash
# The four stories of docs/arch-lists.md, end to end, with the CMake module and the Make fragment.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/standin.sh
. "$ROOT/tests/standin.sh"
# shellcheck source=tests/planned.sh
. "$ROOT/tests/planned.sh"
unset MAKEFLAGS MAKELEVEL CUDAARCHS
needs_conda "CUDA 12"
nvcc=$(nvcc_of 12.9) || exit 1

mkdir project
cp "$ROOT/tests/cases/atomicadd-double.cu" project/sum.cu
touch project/other.cu
cat >project/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(sum CUDA)
include(Archproof)
enable_testing()

add_library(sum OBJECT sum.cu)
add_library(other OBJECT other.cu)
string(APPEND CMAKE_CUDA_FLAGS " ${INJECTED}")
if(FORGET)
  set_property(TARGET sum other PROPERTY CUDA_ARCHITECTURES OFF)
else()
  archproof_target_archs(sum ARCHS ${ARCHS} ${OPTIONS})
  archproof_target_archs(other ARCHS 9.0a "10.0f")
  archproof_add_test(sum-archs TARGET sum)
  archproof_add_test(other-archs TARGET other)
  archproof_add_test(whole-build ARCHS ${ARCHS} ${OPTIONS})
  archproof_archs(torch ARCHS ${ARCHS} ${OPTIONS} TO torch)
  message(STATUS "for torch: ${torch}")
endif()
END
ctest_one() { run env -C build ctest --output-on-failure -R "$1"; }

# 1. A dependency injects an arch that double atomics do not have.
configure "$nvcc" project build -DARCHS="8.0+PTX" -DINJECTED="-gencode arch=compute_50,code=sm_50"
exits "injected: CMake configures" 0
has "injected: the module translates" "$out" "for torch: 8.0+PTX"
run cmake --build build --target sum
has "injected: the build fails far from the cause" "$err" 'overloaded function "atomicAdd"'
refuses "injected: archs -p" 1 "project/sum.cu: extra sm_50, from -gencode arch=compute_50,code=sm_50" \
    archproof archs -p build/compile_commands.json --only project/sum.cu --expect "8.0+PTX"
is "injected: it prints what reaches nvcc" "$out" "sm_50 sm_80 compute_80"
ctest_one sum-archs
has "injected: the CTest test fails" "$out" "1 tests failed out of 1"
has "injected: and shows the flag" "$out" "sum.cu: extra sm_50"
run archproof build -p build/compile_commands.json --kernel project/sum.cu -o injected.jsonl
is "injected: a rebuild blames that arch alone" "$(cells injected.jsonl '"\(.target) \(.outcome) \(.cause)"' | xargs)" \
    "compute_80 built null sm_50 build-failed needs-arch sm_80 built null"
run archproof archs --recommend injected.jsonl --require "A100 L4 H100"
is "injected: the results give a list that works" "$out" "sm_80 compute_80"

configure "$nvcc" project build -DINJECTED=
run cmake --build build --target sum
exits "mended: it builds" 0
ctest_one "sum-archs|other-archs"
has "mended: each target's test passes" "$out" "0 tests failed out of 2"
ctest_one whole-build
has "a test of the whole build sees the other target" "$out" "other.cu: extra sm_90a"

# 2. The list ends up empty, and nvcc picks its own.
configure "$nvcc" project build -DFORGET=ON
run archproof archs -p build
is "empty: nvcc's default shows" "$status: $out" "0: sm_52 compute_52"
has "empty: and is named as that" "$err" "the default of nvcc 12.9 (no arch flag)"
refuses "empty: --expect" 1 "missing sm_80 compute_80" archproof archs -p build --expect 80
configure "$nvcc" project build -DFORGET=OFF -DARCHS=
is "empty: the module stops" "$status" 1
has "empty: and says why" "$err" "the arch list is empty"
configure "$nvcc" project build -DARCHS="80-real;90-real"
has "no PTX: the module warns" "$err" "no PTX for future GPUs"
configure "$nvcc" project build -DARCHS="35;80"
is "dropped: the module stops" "$status" 1
has "dropped: and says why" "$err" "CUDA 12.0 dropped sm_35"
configure "$nvcc" project build -DARCHS=native -DOPTIONS="FALLBACK;35;70;80;DROP_UNSUPPORTED;PTX;highest"
has "dropped on request: the rest is used" "$out" "CUDA archs of sum: 70-real;80"
has "dropped on request: aloud" "$err" "dropped from the list: sm_35"

# 3. A parent build hands its TORCH_CUDA_ARCH_LIST to a Makefile that wants NVCC_GENCODE.
mkdir nccl
cat >nccl/Makefile <<'END'
NVCC_GENCODE ?= -gencode=arch=compute_60,code=sm_60
flags:
	@echo $(NVCC_GENCODE)
END
cat >parent.mk <<'END'
ARCHPROOF_ARCHS = $(TORCH_CUDA_ARCH_LIST)
include $(FRAGMENT)
nccl: FORCE
	@$(MAKE) -s -C nccl NVCC_GENCODE="$(ARCHPROOF_GENCODE)"
FORCE:
END
export FRAGMENT=$ROOT/integrations/make/archproof.mk NVCC=$nvcc
# plans NAME TARGETS: the flags that Make printed make nvcc build these.
plans() {
    local flags
    read -ra flags <<<"$out"
    is "$1" "$status: $(planned "$nvcc" "${flags[@]}")" "0: $(sorted_words <<<"$2")"
}
TORCH_CUDA_ARCH_LIST="7.0;Ampere 9.0a" run make -s -f parent.mk
plans "NVCC_GENCODE carries the torch list" "sm_70 sm_80 sm_86 compute_86 sm_90a"
TORCH_CUDA_ARCH_LIST='' refuses "an empty torch list" 2 "the arch list is empty" make -s -f parent.mk
TORCH_CUDA_ARCH_LIST="8.0;it's \`touch ran\`" refuses "a list stays text" 2 "cannot read \`its\`" make -s -f parent.mk
ok "and runs nothing" test ! -e ran

# 4. A Makefile detects unlike GPUs.
cat >Makefile <<'END'
include $(FRAGMENT)
ARCHPROOF_FALLBACK = 70-real;80
flags:
	@echo $(ARCHPROOF_GENCODE) $(ARCHPROOF_GENCODE)
clean:
	@echo clean
END
export STANDIN_GPUS='H100:90,V100:70,A100:80,A100:80'
run standin make -s
plans "a cubin for each model, and PTX for the highest" "sm_70 sm_80 sm_90 compute_90"
is "the GPUs are named, and asked for once" "$(grep -c 'found 2 x A100 (8.0)' <<<"$err")" 1
STANDIN_VISIBLE=1,2 run standin make -s
plans "CUDA_VISIBLE_DEVICES is obeyed" "sm_70 sm_80 compute_80"
run standin make -s CUDA_VISIBLE_DEVICES=1 NVCC="ccache $nvcc -O3"
plans "also on Make's command line" "sm_70 compute_70"
STANDIN_VISIBLE='' run standin make -s
plans "with none visible, the fallback is used" "sm_70 sm_80 compute_80"
has "aloud" "$err" "so it falls back to"
STANDIN_VISIBLE='' refuses "without a fallback" 2 "needs a GPU" standin make -s ARCHPROOF_FALLBACK=
STANDIN_INIT=803 refuses "a broken driver is not an absent GPU" 3 "803" standin archproof archs native --fallback 80
refuses "a GPU that the toolkit dropped" 2 "CUDA 13.0 dropped sm_70" standin make -s NVCC="$(nvcc_of 13.0)"
run make -s clean ARCHPROOF=false
is "other goals do not ask" "$status: $out" "0: clean"
run standin archproof archs --to torch
is "with no list, archs detects" "$out" "7.0;8.0;9.0+PTX"
refuses "but not with an empty one" 2 "empty" standin archproof archs --

finish
