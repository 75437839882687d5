#!/bin/bash
# shellcheck disable=SC2016
# How the entries of a compile database are read and rewritten. Nothing is compiled here.
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/listing.sh"

needs_conda "CUDA 12"
nvcc=$(nvcc_of 13.0) old=$(nvcc_of 12.9)
headers=$(realpath "$(dirname "$(find -L "$(dirname "$(realpath "$nvcc")")/.." -name cuda_runtime_api.h -print -quit)")")
old_headers=$(realpath "$(dirname "$old")"/../targets/*/include)
mkdir build include && touch {a,b,c}.cu

# database [FILE COMMAND]...
database() {
    jq -n --arg folder "$PWD/build" '[$ARGS.positional | _nwise(2) | {directory: $folder, file: .[0], command: .[1]}]' \
        --args -- "$@" >build/compile_commands.json
}
# The first cell's command between the host compiler and the target or source, once an option has it rewritten.
flags() {
    listed '.commands[0] | sub("^.* (-ccbin [^ ]*|-x c[+]*) "; "") | sub(" ?(-gencode|-c) .*"; "")' -p build --commands \
        --cub bundled "$@"
}

printf '\xEF\xBB\xBF-I../include "-DQ=a b"\r\n@inner.rsp\r\n' >build/outer.rsp
echo -gencode arch=compute_80,code=sm_80 >build/inner.rsp
database ../a.cu "FOO=1 /usr/bin/ccache $old -ccbin g++ -std=c++20 --options-file outer.rsp -O3 -MD -MF a.d -t 4 --keep -x cu -c ../a.cu -o a.o"
is "an entry has its own axes" "$(listed "[.kernel, $RELEASE, .std, .target] | join(\" \")" -p build)" "a.cu 12.9 20 sm_80"
is "and keeps only its other flags" "$(flags)" "-std=c++20 -I../include '-DQ=a b' -O3"
is "with no axis option it stays as written, less its outputs" "$(listed '.commands[0] | sub(".* && "; "")' -p build --commands)" \
    "env FOO=1 $old -ccbin g++ -std=c++20 --options-file outer.rsp -O3 -x cu -c ../a.cu -o /dev/null"
is "options replace the axes" "$(listed "[$RELEASE, .std, .target] | join(\" \")" -p build --toolkit 13.0 --std 17 --arch sm_90)" "13.0 17 sm_90"
is "--drop-flag" "$(flags --drop-flag '-D*' --drop-flag -O3 --drop-flag -Wnone)" "-std=c++20 -I../include"
has "says when it drops nothing" "$(<.listed)" '`-Wnone` matches no flag'
has "paths after -- start from the working folder" "$(flags -- -Iinclude)" "-I $(pwd -P)/include"
clean=$(summary digest -p build)
{ printf '\xEF\xBB\xBF' && sed 's/$/\r/' build/compile_commands.json; } >build/windows.json
is "a BOM and CRLF change nothing" "$(summary digest -p build/windows.json)" "$clean"
printf '%s\n' 'compile-commands: compile_commands.json' 'drop-flag: [-O3, -D*, -I*]' 'std: 17' >build/m.yaml
has "a matrix file names a database" "$(listed '.commands[0]' build/m.yaml --commands)" "-std=c++17 -gencode"

database ../a.cu "$old -c ../a.cu"
is "no arch flag is each toolkit's default" "$(listed "$RELEASE + \" \" + .target" -p build --toolkit 12.9,13.0)" \
    "12.9 compute_52; 12.9 sm_52; 13.0 compute_75; 13.0 sm_75"

mkdir shim && touch odd.cuh shim/cuda_runtime_api.h
database ../odd.cuh "$old -arch=compute_80 -x cu -c -I../shim -G ../odd.cuh"
is "a source of any name, and a project's own stand-in for a header" "$(flags)" "-I../shim -G"

# Toolkit paths.
ln -s "$headers" build/linked
database ../a.cu "$nvcc -arch=compute_80 -Ilinked,../include -isystem=$headers/cccl -I$headers/cccl/cub -Xcompiler=-Wall,-I$headers -c ../a.cu"
is "toolkit paths follow the cell's toolkit" "$(flags --toolkit 12.9)" \
    "-I$old_headers -I../include -isystem $old_headers -I$old_headers/cub -Xcompiler=-Wall,-I$old_headers"
mkdir view && ln -s "$headers/cuda_runtime_api.h" view
database ../a.cu "$nvcc -arch=compute_80 -I../view -c ../a.cu"
is "a folder that links to them among others comes after it" "$(flags --toolkit 12.9)" \
    "-isystem $old_headers -isystem $old_headers -isystem ../view"
is "unless they are the cell's own" "$(flags)" -I../view
mkdir -p prefix/{bin,include} && ln -s "$old" prefix/bin
database ../a.cu "$old -arch=compute_80 -I../prefix/include -c ../a.cu"
has "so does a conda prefix, which has a CUB" "$(flags --toolkit 13.0)" "-isystem $headers/cccl -isystem ../prefix/include"
database ../a.cu "/gone/cuda/bin/nvcc -arch=compute_80 -I/gone/cuda/targets/x86_64-linux/include -c ../a.cu"
refuses "a toolkit that is gone" 3 "--toolkit replaces it" archproof list -p build
is "is mapped by name" "$(flags --toolkit 12.9)" "-I$old_headers"

# Host entries.
echo '#include <cuda_runtime.h>' >direct.c
printf '#include "loop.h"\n  #  include <cublas_v2.h>\n' >include/gpu.h
echo '#include "gpu.h"' >include/loop.h
echo '#include <gpu.h>' >through.cpp
echo '#include <loop.h>' >looped.cpp
printf '#include <cuda_like.h>\n#include <curses.h>\n' >plain.cpp
touch include/cuda_like.h forced.cpp
host="-I../include -isystem $old_headers"
database ../direct.c "cc -std=c11 $host -c ../direct.c" ../through.cpp "c++ $host -std=gnu++1z -c ../through.cpp" \
    ../looped.cpp "c++ $host -c ../looped.cpp" ../plain.cpp "c++ $host -c ../plain.cpp" \
    ../forced.cpp "$old -include ../include/gpu.h -Xcompiler -Wall,-fPIC --use_fast_math -DN=1 -c ../forced.cpp" \
    ../f.f90 "gfortran -c ../f.f90" ../a.cu "gcc -E -x c++ -D__NVCC__ ../a.cu"
is "host entries that reach the toolkit" "$(listed "[.kernel, $RELEASE, .std, .target] | join(\" \")" -p build --arch 80)" \
    "direct.c 12.9 default host; forced.cpp 12.9 default host; looped.cpp 12.9 default host; through.cpp 12.9 17 host"
is "the others are counted" "$(summary entries_left_out -p build)" 3
has "C keeps its standard" "$(flags --kernel direct.c --toolkit 13.0)" "-std=c11 -I../include -isystem $headers"
has "nvcc's flags become the host compiler's" "$(flags --kernel forced.cpp)" "gpu.h -Wall -fPIC -DN=1 "
touch include/gpu.h.gch
has "a precompiled header is not the first include" "$(flags --kernel forced.cpp)" "-include stddef.h -include ../include/gpu.h"
has "a standard after -- reaches host entries" "$(flags --kernel through.cpp -- -std=c++20)" -std=gnu++20
printf '#define GPU <gpu.h>\n#include GPU\n' >named.cpp
echo '#include GPU' >flagged.cpp
database ../named.cpp "c++ $host -c ../named.cpp" ../flagged.cpp "c++ $host '-DGPU=<cuda.h>' -c ../flagged.cpp"
is "a header that a macro names is followed" "$(listed .kernel -p build)" "flagged.cpp; named.cpp"
database ../through.cpp "c++ -Xclang -include-pch -Xclang gpu.pch $host -c ../through.cpp"
lacks "nor is Clang's precompiled header kept" "$(flags)" pch
database ../plain.cpp "c++ $host -c ../plain.cpp"
refuses "a project without CUDA" 2 "none is CUDA" archproof list -p build

# One file, several entries.
plain="$nvcc -arch=compute_80 -O3 -c ../a.cu"
database ../a.cu "$plain -DF32" ../a.cu "$plain -DF64 -I$PWD/include" ../a.cu "$plain -DF32 -o other.o"
is "variants differ in their flags, and repeats merge" "$(listed .flags -p build -- -G)" "-DF32 -G; -DF64 -I./include -G"
database ../a.cu "$plain -DA -UA" ../a.cu "$plain -UA -DA"
is "or in a number" "$(listed .flags -p build)" "; (2)"
mv build/compile_commands.json build/first.json
database ../a.cu "$old -arch=compute_80 -c ../a.cu"
is "-p repeats" "$(listed "$RELEASE" -p build/first.json -p build)" "12.9; 13.0"
is "and keys stay apart on one toolkit" "$(listed .flags -p build/first.json -p build --toolkit 13.0)" "; -O3 -DA -UA; -O3 -UA -DA"

# Relocatable entries.
rdc="$nvcc -arch=compute_80"
database ../a.cu "$rdc -dc ../a.cu -o CMakeFiles/x.dir/a.o" ../b.cu "$rdc -rdc true -c ../b.cu -o CMakeFiles/x.dir/sub/b.o" \
    ../c.cu "$rdc -dc ../c.cu -o c.o"
is "a build target is one unit" "$(summary units -p build)" 2
is "an unknown one is not linked" "$(listed 'select(.not_linked) | .kernel' -p build)" c.cu
is "nor is part of one" "$(listed .not_linked -p build --kernel a.cu)" true

# Entries that cannot be rebuilt.
echo @self.rsp >build/self.rsp
problem() {
    database "${4:-../a.cu}" "$3"
    has "$1" "$(listed .problem -p build --toolkit 13.0)" "$2"
}
problem "a generated source" "build first" "$nvcc -c gen.cu" gen.cu
has "is said aloud" "$(<.listed)" "build/gen.cu cannot be rebuilt"
problem "an absent response file" "none.rsp" "$nvcc --options-file none.rsp -c ../a.cu"
problem "one that names itself" "32 levels" "$nvcc @self.rsp -c ../a.cu"
problem "clang" "compiled by clang++" "clang++ --cuda-gpu-arch=sm_80 -c ../a.cu"
problem "a shell line" "line of shell" "cd .. && $nvcc -c a.cu"
problem "an open quote" "quote is not closed" "$nvcc '-DA -c ../a.cu"
problem "a command in a flag" "hands it to a shell" "$nvcc '-DA=\$(touch ran)' -c ../a.cu"
is "which can be dropped" "$(listed .problem -p build --drop-flag '-DA=*')" null
problem "an arch that cannot be read" "sm_8O" "$nvcc -arch=sm_8O -c ../a.cu"

# Files that are no database.
bad() {
    echo "$3" >bad.json
    refuses "$1" 2 "$2" archproof list -p bad.json
}
bad "torn JSON" "bad.json:2:" '[{"directory": "/",'
bad "an object" "list of entries" '{}'
bad "no entries" "selects no cell" '[]'
bad "no command" 'entry 1 has no `command`' '[{"directory": "/", "file": "a.cu", "arguments": ["nvcc", 1]}]'
refuses "an absent one" 2 "include/compile_commands.json" archproof list -p include
refuses "--drop-flag without one" 2 "none was named" archproof list a.cu --drop-flag -O3

finish
