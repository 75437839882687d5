#!/bin/bash
# Faults of build scripts: each gets its cause and its line, and doing as the fix says cures it.
# shellcheck disable=SC2016 # The variables are Make's and CMake's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/advice.sh"
unset LIBRARY_PATH CUDAARCHS TORCH_CUDA_ARCH_LIST
CUDA_HOME=$(dirname "$(dirname "$(command -v nvcc)")")
export CUDA_HOME

# lists NAME LINE...: a CMake project, whose given lines start at line 2.
lists() { printf '%s\n' "${@:2}" | project "$1" CMakeLists.txt; }
makefile() { printf '%s\nall:\n\t%s\n' "$2" "$3" | project "$1" Makefile; }
start='project(p CXX CUDA)' needy='add_library(p k.cu)' plain='add_library(p plain.cu)'
first='1a set(CMAKE_CUDA_ARCHITECTURES 80)' toolkit='find_package(CUDAToolkit REQUIRED)'

lists late "$start" 'if(NOT CMAKE_CUDA_ARCHITECTURES)' 'set(CMAKE_CUDA_ARCHITECTURES 75 80)' 'endif()' "$needy"
blames late arch-list 'CMakeLists.txt:4 .*above project'
run archproof build late --arch '80-real'
has "--arch does not hide a list that has no effect" "$out" 'CMakeLists.txt:4: CMAKE_CUDA_ARCHITECTURES'
cured late '2d; s/75 //; 5a project(p CUDA)'

lists cached "$start" 'set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "The archs (GPUs)")' "$needy"
blames cached arch-list 'CMakeLists.txt:3 .*above project'

lists in-time 'set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "CUDA architectures")' "$start" "$needy"
blames in-time needs-arch 'CMakeLists.txt:2 .*Take sm_75 off.*Guard'

lists after-target "$start" "$needy" 'set(CMAKE_CUDA_ARCHITECTURES 80)'
blames after-target arch-list 'CMakeLists.txt:4 .*above add_library'

lists misnamed "$start" 'set(CUDA_ARCHITECTURES 80)' "$needy"
blames misnamed arch-list 'CMakeLists.txt:3 .*CMAKE_CUDA_ARCHITECTURES 80'

lists unnamed "$start" "$needy"
blames unnamed arch-default 'CMakeLists.txt:2 .*CMAKE_CUDA_ARCHITECTURES 80'
cured unnamed "$first"

lists beside "$start" 'string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_80,code=sm_80")' "$needy"
blames beside arch-list 'CMakeLists.txt:3 .*set it to OFF'
cured beside '1a set(CMAKE_CUDA_ARCHITECTURES OFF)'

lists old-module 'project(p CXX)' 'set(CMAKE_CUDA_ARCHITECTURES 80)' 'find_package(CUDA REQUIRED)' 'cuda_add_library(p k.cu)'
blames old-module arch-list 'CMakeLists.txt:3 .*CUDA_NVCC_FLAGS'
cured old-module '4a list(APPEND CUDA_NVCC_FLAGS -gencode=arch=compute_80,code=sm_80)'

lists native 'set(CMAKE_CUDA_ARCHITECTURES native)' "$start" "$needy"
blames native arch-default 'CMakeLists.txt:2 .*in place of `native`'

lists dots 'set(CMAKE_CUDA_ARCHITECTURES "8.0;8.6")' "$start" "$plain"
blames dots arch-list 'CMakeLists.txt:2 .*80.*;86'

lists dropped 'set(CMAKE_CUDA_ARCHITECTURES' '  60' '  80)' "$start" "$plain"
blames dropped arch-dropped 'CMakeLists.txt:3 .*Take sm_60 off'

lists flag-list "$start" 'set(CMAKE_CUDA_FLAGS ${CMAKE_CUDA_FLAGS} -gencode arch=compute_80,code=sm_80)' "$plain"
blames flag-list arch-list 'CMakeLists.txt:3 .*string\(APPEND'
cured flag-list '3c string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_80,code=sm_80")'

lists repeated "$start" "$plain" \
    'target_compile_options(p PRIVATE -gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86)'
blames repeated arch-list 'CMakeLists.txt:4 .*one word'
cured repeated 's/-gencode /-gencode=/g'

lists detected "$start" 'include(FindCUDA/select_compute_arch)' 'set(CUDA_VERSION 13.0)' \
    'cuda_select_nvcc_arch_flags(FLAGS Auto)' 'list(JOIN FLAGS " " CMAKE_CUDA_FLAGS)' "$plain"
blames detected arch-dropped 'CMakeLists.txt:5 .*Drop that call'

mkdir -p prefix/lib/cmake/old
echo 'string(APPEND CMAKE_CUDA_FLAGS " -gencode arch=compute_50,code=sm_50")' >prefix/lib/cmake/old/old-config.cmake
lists injected 'set(CMAKE_CUDA_ARCHITECTURES 80)' "$start" "find_package(old PATHS $PWD/prefix)" "$plain"
blames injected arch-dropped 'old-config.cmake:1 .*before it is added'

lists nvtx "$start" "$toolkit" "$plain" 'target_link_libraries(p CUDA::nvToolsExt)'
blames nvtx api-removed 'CMakeLists.txt:5 .*CUDA::nvtx3'
cured nvtx s/nvToolsExt/nvtx3/

lists not-found 'project(p CXX)' 'find_package(CUDA REQUIRED)' 'add_executable(p driver.cpp)' \
    'target_link_libraries(p ${CUDA_nvToolsExt_LIBRARY})'
blames not-found api-removed 'CMakeLists.txt:5 .*CUDA::nvtx3'

lists unfound "$start" "$plain" 'target_link_libraries(p CUDA::cudart)'
blames unfound library-missing 'CMakeLists.txt:4 .*find_package\(CUDAToolkit'

lists no-language 'project(p CXX)' "$plain"
blames no-language configure 'CMakeLists.txt:2 .*enable_language'

makefile device-link 'FLAGS = -dc' 'nvcc $(FLAGS) plain.cu && c++ main.cpp plain.o -L$(CUDA_HOME)/lib64 -lcudart'
echo 'int main() {}' >device-link/main.cpp
blames device-link link 'Makefile:1 .*nvcc -dlink'
cured device-link 's/c++ main.cpp/nvcc -dlink plain.o -o d.o \&\& & d.o/'

makefile shorthand 'ARCH = -arch=sm_90a' 'nvcc $(ARCH) -c fence.cu'
echo '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }' >shorthand/fence.cu
blames shorthand arch-list 'Makefile:1 .*-gencode=arch=compute_90a,code=sm_90a'
cured shorthand '1s/-arch.*/-gencode=arch=compute_90a,code=sm_90a/'

makefile lower-ptx 'ARCH = -gencode arch=compute_75,code=sm_80' 'nvcc $(ARCH) -c k.cu'
blames lower-ptx arch-list 'Makefile:1 .*arch=compute_80,code=sm_80'

makefile link-arch '' 'nvcc -arch=sm_80 -dc k.cu main.cu && nvcc k.o main.o -o app'
printf 'extern __device__ int n;\n__global__ void k() { n++; }\nint main() {}\n' >link-arch/main.cu
echo '__device__ int n;' >>link-arch/k.cu
run archproof build link-arch
has "a device link for another arch is told of, though it succeeds" "$out" 'device link'

# These need a host whose linker finds no driver.
if ! echo 'int main() {}' | c++ -x c++ - -lcuda -o linked 2>/dev/null; then
    lists stub 'project(p CXX)' 'add_executable(p driver.cpp)' 'target_link_libraries(p cuda)'
    blames stub driver-stub 'CMakeLists.txt:4 .*CUDA::cuda_driver'
    cured stub "s/ cuda)/ CUDA::cuda_driver)/; 2a $toolkit"

    makefile needed 'STUB = -L$(CUDA_HOME)/lib64/stubs -lcuda' \
        'c++ -shared -fPIC -Dmain=go driver.cpp $(STUB) -o libd.so && c++ main.cpp -L. -ld $(MORE)'
    echo 'int go(); int main() { return go(); }' >needed/main.cpp
    blames needed driver-stub 'Makefile:1 .*--allow-shlib-undefined'
    cured needed 's/$(MORE)/-Wl,--allow-shlib-undefined/'

    makefile loaded 'STUB = -L$(CUDA_HOME)/lib64/stubs -lcuda' 'c++ driver.cpp $(STUB) && ./a.out'
    blames loaded driver-stub 'as libcuda.so.1'
fi
finish
