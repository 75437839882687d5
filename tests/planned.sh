# shellcheck shell=bash
# What real nvcc and CMake make of arch flags, found without archproof's help. Source this after lib.sh.

sorted_words() { tr ' ' '\n' | sort -u | xargs; }

# planned NVCC WORD...: the targets that the command would put in its fatbin. Without a source, it gets one.
planned() {
    local source=(-x cu -c /dev/null)
    [[ " $* " == *" -c "* ]] && source=()
    "$@" "${source[@]}" --dryrun 2>&1 | grep -Eo 'kind=(elf|ptx),sm=[0-9af]+' |
        sed 's/kind=elf,sm=/sm_/; s/kind=ptx,sm=/compute_/' | sorted_words
}

# configure NVCC SOURCE BUILD OPTION...: `run`s CMake, without its slow trial builds.
configure() {
    run cmake -S "$2" -B "$3" -G "Unix Makefiles" -DCMAKE_CUDA_COMPILER="$1" -DCMAKE_CUDA_COMPILER_FORCED=ON \
        -DCMAKE_MODULE_PATH="$ROOT/integrations/cmake" -DARCHPROOF_EXECUTABLE="$BUILD/archproof" "${@:4}"
}
