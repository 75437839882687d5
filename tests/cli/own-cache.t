#!/bin/bash
# The cache under a project's build gives what the compilers themselves would.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/own-build.sh"
. "$ROOT/tests/light.sh"

build() { run archproof build app -o r.jsonl --build "$@"; }
real=$(nvcc_of 13.0)
nvcc="nvcc ${LIGHT[*]}"
two="-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90]"
write app/a.cu <<'EOF'
#include "a.h"
namespace { __global__ void hidden(int *x) { *x = VALUE; } }
__global__ void shown(const char **x) { int unused; *x = __FILE__; }
void *address() { return (void *)hidden; }
EOF
echo '#define VALUE 1' >app/a.h
kernel b >app/b.cu
echo 'void *address(); int main() { return !address(); }' >app/main.cpp

# Each form leaves its device code in the file `code`. The reference is nvcc itself, in the same folder.
section() { echo "objcopy -O binary -j $1 out code"; }
while IFS='|' read -r what flags take; do
    command="\$NVCC ${LIGHT[*]} $flags -o out && $take && test -s code && md5sum code"
    build "$command"
    cold="$(compiled) $(said)"
    build "$command"
    warm="$(compiled) $(said)"
    copy=$(dirname "$(find "$XDG_CACHE_HOME" -name a.cu)")
    plain=$(cd "$copy" && rm out && NVCC=$real sh -c "$command" 2>&1)
    is "$what: nvcc's code and words, cold and from the cache" "$status ${cold#*.cu }|$warm" "0 ${plain}| $plain"
done <<EOF
an object|-c a.cu $two|$(section .nv_fatbin)
line information|-c a.cu -lineinfo -O3 -use_fast_math -Xptxas -O2|$(section .nv_fatbin)
relocatable code|-dc a.cu $two|$(section __nv_relfatbin)
a cubin|-cubin a.cu -arch=sm_90|cp out code
PTX|-ptx a.cu -G|cp out code
a program|a.cu main.cpp -arch=sm_80|./out && $(section .nv_fatbin)
EOF

build "$nvcc -c a.cu b.cu main.cpp && ls *.o && $nvcc -rdc=true -x cu a.cu b.cu main.cpp -o app && ./app"
first=$status
build "$nvcc -c a.cu b.cu main.cpp && ls *.o && $nvcc -rdc=true -x cu a.cu b.cu main.cpp -o app && ./app"
is "calls with several sources come from the cache too" "$first $status $(compiled)|$(said | grep '\.o$' | xargs)" "0 0 |a.o b.o main.o"
echo '#error no' >app/bad.cu
build "$nvcc bad.cu b.cu main.cpp -o app"
is "and each source has its own verdict" "$(each 'select(.target == "sm_75") | "\(.kernel) \(.outcome)"')" "b.cu built; bad.cu build-failed"
rm app/bad.cu

build "$nvcc -w -MD -c a.cu && $nvcc -w -MMD -MT rule -MF deps -c a.cu -o other.o && cat a.d deps"
first=$(said)
build "$nvcc -w -MD -c a.cu && $nvcc -w -MMD -MT rule -MF deps -c a.cu -o other.o && cat a.d deps"
is "dependency files come with their objects" "$status $(compiled)|$(said)" "0 |$first"
for round in cold cached; do
    build "$nvcc -w -MMD main.cpp a.cu b.cu -o app && $nvcc -w -MMD -lib a.cu -o lib.a && ls *.d && head -n 1 lib.d"
    is "a call that links names them after its output, $round" "$status $(said | tr '\n' ' ')" '0 app.d lib.d lib.a : a.cu \ '
done
for flags in '--keep' '-Xcompiler --coverage' '-Xcompiler -MD' '-DNOW=__TIME__'; do
    build "$nvcc -c b.cu $flags; ls"
    first=$(said)
    build "$nvcc -c b.cu $flags; ls"
    is "a call with $flags goes to nvcc each time" "$(compiled) $(said)" "b.cu $first"
done
echo '-DVALUE=1' >app/flags.rsp
echo 'static_assert(VALUE == 1, "");' >app/c.cu
build "$nvcc -ptx c.cu --options-file flags.rsp" && first=$status
echo '-DVALUE=2' >app/flags.rsp
build "$nvcc -ptx c.cu --options-file flags.rsp"
is "a response file is part of the call" "$first $status" "0 1"
build "NVCC_APPEND_FLAGS=-DVALUE=1 $nvcc -ptx c.cu" && first=$status
build "NVCC_APPEND_FLAGS=-DVALUE=2 $nvcc -ptx c.cu"
is "and so are nvcc's variables" "$first $status" "0 1"
build "V=1 $nvcc -ptx c.cu '-DVALUE=\$V'" && first=$status
build "V=2 $nvcc -ptx c.cu '-DVALUE=\$V'"
is "and those that nvcc's own shell expands" "$first $status" "0 1"
printf '#!/bin/sh\nexec g++ -DVALUE=${V:-0} "$@"\n' >app/cxx
chmod +x app/cxx
build "V=1 $nvcc -ptx c.cu -ccbin ./cxx" && first=$status
build "V=2 $nvcc -ptx c.cu -ccbin ./cxx"
is "and those of a host compiler that is the project's own script" "$first $status" "0 1"
echo '#define VALUE 1' | write app/late/v.h
printf '#include <v.h>\nstatic_assert(VALUE == 1, "");\n' >app/d.cu
for flag in -Xpreprocessor,-Iearly '-Wp\,-Iearly'; do
    echo | write app/early/keep && rm -f app/early/v.h
    build "$nvcc -ptx d.cu -Xcompiler '$flag' -isystem late" && first=$status
    echo '#define VALUE 2' >app/early/v.h
    build "$nvcc -ptx d.cu -Xcompiler '$flag' -isystem late"
    is "a new header counts in a folder that $flag names" "$first $status" "0 1"
done
rm app/d.cu
build "$nvcc -ptx c.cu" -- '-DVALUE=sizeof(unsigned char)'
exits "a flag may hold a space" 0
build "$nvcc -ptx b.cu"
build "$nvcc -ptx b.cu" --isolate
is "--isolate takes nothing from the cache" "$(compiled)" b.cu
memory=$(mktemp -d -p /dev/shm)
build "$nvcc -ptx b.cu -o $memory/b.ptx"
is "a file in /dev/shm is no trial of the compiler" "$status $(of b.cu .outcome)" "0 built"
rm -r "$memory"
echo '#include "b.cu"' >app/c.cu
build "$nvcc -ptx c.cu"
is "a build that passes names the sources that it did not read" "$status $(of '(build)' .warning)" "0 never reached nvcc: a.cu"

printf 'cmake_minimum_required(VERSION 3.18)\nproject(trial CUDA)\n' | write trial/CMakeLists.txt
found='grep -v -e "CMAKE_CUDA_COMPILER " -e _ROOT build/CMakeFiles/*/CMakeCUDACompiler.cmake'
wanted=$(cd trial && CUDACXX=$real CUDAHOSTCXX=$(command -v g++) cmake -B build >/dev/null && sh -c "$found")
rm -r trial/build
for round in cold cached; do
    run archproof build trial -o r.jsonl --host-cxx g++ --build "env -u LIBRARY_PATH cmake -B build >/dev/null && $found"
    is "CMake learns the same of nvcc as it does alone, $round" "$(said)" "$wanted"
done

mkdir host
printf '#include <cuda_runtime.h>\n#include "h.h"\nint main() { return VALUE; }\n' >host/m.cpp
echo '#define VALUE 0' | write host/late/h.h
host() { run archproof build host -o r.jsonl --build '$CXX -I$CUDA_HOME/include -Iearly -Ilate -c m.cpp && $CXX m.o && ./a.out'; }
hits() { CCACHE_DIR=$XDG_CACHE_HOME/archproof/ccache ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += $2 } END { print n }'; }
host
before=$(hits)
host
is "a project with no CUDA source builds, and ccache answers its host compiler" "$status $(($(hits) - before))" "0 1"
echo '#define VALUE 1' | write host/early/h.h
CCACHE_DIRECT=1 host
exits "which sees a header that hides another" 1
echo '#include "same.h"' | write warned/m.cpp
for compiler in g++ clang++; do
    warned() { run archproof build warned -o r.jsonl --build "$compiler -Wall -Werror -c m.cpp"; }
    printf '#define SAME(x) x == x\nint same(int a) { return SAME(a); }\n' >warned/same.h
    warned
    before=$(hits)
    warned
    first="$status $(($(hits) - before)) $(said)"
    sed -i 's/SAME(a)/a == a/' warned/same.h
    warned
    is "and an edit that only $compiler's warnings show" "$first|$status" "0 1 |1"
done

write known/Makefile <<EOF
all: a.ptx h.o made
a.ptx: a.cu
	$nvcc -ptx a.cu
made:
	sh make.sh
EOF
echo '#error known' >known/a.cu
echo 'int old = known;' >known/h.c
echo true >known/make.sh
run archproof build known -o base.jsonl
known() { run archproof build known -o r.jsonl --baseline base.jsonl; }
printf '\n\nint old = known;\n' >known/h.c
known
exits "a baseline expects the failures that it has, wherever their lines go" 0
echo 'int new = unknown;' >>known/h.c
known
has "but not a new one in a host file" "$status $out" "unknown"
echo 'int old = known;' >known/h.c
echo false >known/make.sh
known
exits "nor another target that fails without a word" 1
finish
