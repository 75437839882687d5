#!/bin/bash
# Public reports of faults in build systems: each gets its cause, and doing as the fix says cures it.
# shellcheck disable=SC2016 # The variables are Make's and CMake's.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/advice.sh"
needs_conda "CUDA 12"
unset LIBRARY_PATH CUDAARCHS

# use_toolkit VERSION: for plain CMake and Make. FindCUDA reads CUDA_NVCC_EXECUTABLE.
use_toolkit() {
    CUDA_HOME=$(dirname "$(dirname "$(nvcc_of "$1")")")
    export CUDA_HOME CUDACXX=$CUDA_HOME/bin/nvcc CUDA_NVCC_EXECUTABLE=$CUDA_HOME/bin/nvcc PATH=$CUDA_HOME/bin:$PATH
}

# reported NAME PATTERN SED_SCRIPT [OPTION...]: the pattern is for the fix, and the script does what that says.
reported() {
    local toolkit cause CUDA_HOME CUDA_NVCC_EXECUTABLE CUDACXX PATH=$PATH
    read -r toolkit cause < <(awk -v name="$1" '$1 == name { print $2, $3 }' "$ROOT/tests/advice/reported.tsv")
    cp -r "$ROOT/tests/advice/reported/$1" .
    blames "$1" "$cause" "$2" --toolkit "$toolkit" "${@:4}"
    use_toolkit "${CURING_TOOLKIT:-$toolkit}"
    cured "$1" "$3"
}

reported list-in-flags 'CMakeLists.txt:5 .*list\(JOIN' '5i list(JOIN CUDA_ARCH_FLAGS " " CUDA_ARCH_FLAGS)'
reported one-gencode-for-two 'Makefile:1 .*a flag of its own' '1s/ arch=compute_86/ -gencode=arch=compute_86/'
reported misnamed-variable 'Makefile:5 .*that very name' '5s/USE_/USE_ARCH_/'
reported all-major 'CMakeLists.txt:3 .*from sm_60 up' 's/all-major/60/'
reported detection-falls-back 'CMakeLists.txt:4 .*-arch=sm_60.* CUDA_NVCC_FLAGS' '4d; 5s/${ARCH_FLAGS}/-arch=sm_60/'
reported links-nvtoolsext 'Makefile:2 .*Drop -lnvToolsExt' 's/ -lnvToolsExt//'
reported finds-nppicom 'CMakeLists.txt:5 .*Take it off' '/nppicom/d'
CURING_TOOLKIT=12.4 reported conversion-operator 'nvcc is at fault.*newer CUDA.* 12\.4' '' --diagnose

# These need a host with no driver.
if ! ldconfig -p | grep -q 'libcuda\.so\.1'; then
    reported driver-behind-library 'CMakeLists.txt:6 .*PUBLIC' '6s/PRIVATE/PUBLIC/'
    reported build-runs-program 'as libcuda.so.1.*LD_LIBRARY_PATH' \
        '4s|\./tool|mkdir stub; ln -s $(CUDA_HOME)/lib64/stubs/libcuda.so stub/libcuda.so.1; LD_LIBRARY_PATH=stub &|'
fi
finish
