#!/bin/bash
# `add` with the real micromamba and conda-forge. It downloads about 1 GB.
. "$(dirname "$0")/../lib.sh"
export XDG_DATA_HOME=$SCRATCH/data
store=$XDG_DATA_HOME/archproof

run archproof add cuda=12.4 cccl=2.5 gcc=13
exits "three parts" 0
run archproof add cuda=12.4 curand
exits "and then a library" 0
run archproof doctor
ok "doctor sees the toolkit" grep -qE "^  12\.4\..* curand +$store/cuda-12\.4/bin/nvcc" <<<"$out"
has "and the CCCL" "$out" "$store/cccl-2.5.0/include"

cat >version.cu <<'CODE'
#include <cub/version.cuh>
#include <curand.h>
#include <iostream>
int main()
{
    int version;
    std::cout << CUB_VERSION << " " << __GNUC__ << " " << curandGetVersion(&version) << "\n";
}
CODE
run "$store/cuda-12.4/bin/nvcc" -ccbin "$store"/gcc-13/bin/*-g++ -I"$store/cccl-2.5.0/include" version.cu -lcurand
exits "they build together" 0
is "and the program runs" "$(./a.out)" "200500 13 0"

cuda=$store/cuda-12.4
cat >parts.cpp <<'CODE'
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <nvml.h>
#include <nvtx3/nvToolsExt.h>
int main() { return nvtxRangePushA("") + cuInit(0) + nvmlInit() + cudaProfilerStart(); }
CODE
cat >CMakeLists.txt <<'CODE'
cmake_minimum_required(VERSION 3.25)
project(parts CXX)
find_package(CUDAToolkit REQUIRED)
add_executable(parts parts.cpp)
target_link_libraries(parts CUDA::cuda_driver CUDA::nvml CUDA::nvtx3 CUDA::cudart)
CODE
unset LIBRARY_PATH
ok "a Makefile's flags find the usual components" \
    g++ parts.cpp -I"$cuda/include" -L"$cuda/lib64" -L"$cuda/lib64/stubs" -lcuda -lnvidia-ml -lcudart
ok "so does CMake" sh -c "cmake -B b -DCUDAToolkit_ROOT='$cuda' >cmake.log && cmake --build b >>cmake.log"
lacks "and no stub is loaded" "$(LD_LIBRARY_PATH=$cuda/lib64:$cuda/lib:$cuda/lib64/stubs ldd b/parts | grep -E 'libcuda\.|nvidia-ml')" "$cuda"

# The advice against the packages: the same source builds after the line that its cell gives.
printf '#include <%s>\n' cupti.h nvFatbin.h nvrtc.h nvjpeg.h >all.h
while read -r _ header; do
    printf '#include %s\n' "$header" >one.cu
    archproof build one.cu --toolkit 12.4 --arch sm_80 -o one.jsonl &>/dev/null
    read -ra line < <(cells one.jsonl .add_line)
    run "${line[@]}"
    run archproof build one.cu --toolkit 12.4 --arch sm_80
    exits "$header, after ${line[*]}" 0
    rm one.jsonl
done <all.h
run archproof add nccl=12.4
ok "NCCL" test -e "$cuda/include/nccl.h" -a -e "$cuda/lib64/libnccl.so"
printf '#include "all.h"\n#include <nccl.h>\nint main() { int v; uint32_t u; return ncclGetVersion(&v) + cuptiGetVersion(&u) + nvFatbinVersion(&u, &u); }\n' >all.cu
ok "their libraries link" "$cuda/bin/nvcc" all.cu -lnccl -lcupti -lnvfatbin -lnvrtc -lnvjpeg

refuses "a release that never was" 3 "does not exist" archproof add cuda=12.7

# The real pip, with no micromamba to ask first.
MAMBA_EXE='' run env PATH="$(dirname "$(command -v python3)"):/usr/bin:/bin" "$BUILD/archproof" add cuda=13.2.78 cupti
exits "a patch release from wheels" 0
has "has that nvcc" "$("$store/cuda-13.2.78/bin/nvcc" --version)" V13.2.78
for file in include/{nvtx3/nvToolsExt.h,nvml.h,cuda_profiler_api.h,cupti.h} lib/libcupti.so; do
    ok "and $file" test -e "$store/cuda-13.2.78/$file"
done
run archproof add driver=595
ok "a driver" test -e "$store/driver-595/cuda-compat/libcuda.so.1"
finish
