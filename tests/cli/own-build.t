#!/bin/bash
# `archproof build FOLDER` on Makefile projects: verdicts, the copy, and builds that misbehave.
# shellcheck disable=SC2016 # Make and the commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/own-build.sh"
build() { run archproof build -o r.jsonl "$@"; }

mkdir "my app"
cd "my app" || exit
{ echo '#include "inner/a.h"' && kernel a; } >a.cu
kernel b >b.cu
echo '#include "b.h"' | write inner/a.h
echo >inner/b.h
printf 'all: a.ptx b.ptx\n%%.ptx: %%.cu\n\tnvcc -ptx $(FLAGS) $< -o $@\n' >Makefile
echo 'left by a build of the user'\''s' >b.ptx
cd ..
build "my app"
is "without --arch, the project's own targets are recorded, and its old products count for nothing" "$(outcomes)" \
    $'(build) 13.0 host built\na.cu 13.0 compute_75 built\nb.cu 13.0 compute_75 built'
whole=$(outcomes)
cp r.jsonl good.jsonl
touch "my app"/*
build "my app"
is "an unchanged rerun compiles nothing, and has every cell" "$(compiled)|$(outcomes)" "|$whole"
kernel c >"my app/b.cu"
touch -d 2001-01-01 "my app/b.cu"
build "my app"
is "an edited file is compiled alone, whatever its time" "$(compiled)|$(outcomes)" "b.cu|$whole"
refuses "resuming after an edit" 2 "cannot resume" archproof build "my app" -o good.jsonl --resume
echo '#error no' >"my app/inner/b.h"
HOME=$SCRATCH XDG_DATA_HOME=${ADDED%/*} build "my app"
is "a header that the Makefile does not list is noticed" "$status $(compiled)" "1 a.cu"
has "paths in diagnostics are the project's" "$(of a.cu .diagnostic | sed 's/^/ /')" " ~/my app/inner/b.h:1:2: error"
HOME=$SCRATCH run env -C "my app" archproof report ../r.jsonl --format github
has "and GitHub's annotation is on that line" "$out" "::error file=inner/b.h,line=1,"
run archproof compare good.jsonl r.jsonl
has "compare sees the loss" "$status $out" "a.cu"
cp r.jsonl bad.jsonl
build "my app" --baseline bad.jsonl
exits "a baseline expects it" 0
echo >"my app/inner/b.h"
echo 'FLAGS = --no-such-flag' >>"my app/Makefile"
build "my app"
is "an edited Makefile is obeyed, and the build keeps going after an error" "$(cells r.jsonl 'select(.cause) | .kernel' | xargs)" \
    "(build) a.cu b.cu"

kernel one | write one/one.cu
build one --build 'nvcc -ptx -arch=sm_90 one.cu' --arch compute_80
has "other targets than --arch's are status 1" "$status $(of '(build)' '.diagnostic[:-1]')" \
    "1 archproof: error: --arch asked for compute_80, but the build added compute_90 (in one.cu) and dropped compute_80"
build one --build "$(nvcc_of 13.0) -ptx one.cu" --toolkit 13.0 --toolkit 13.1
is "an nvcc that is called by its path is seen, and is a mismatch under another toolkit" \
    "$(cells r.jsonl '"\(.kernel) \(.toolkit[:4]) \(.cause // .outcome)"')" \
    $'(build) 13.0 built\n(build) 13.1 toolkit-mismatch\none.cu 13.0 built\none.cu 13.1 toolkit-mismatch'
echo '#include <cuda.h>' >one/host.c
build one --build "nvcc -ptx one.cu && gcc -I$(dirname "$(nvcc_of 13.0)")/../include -c host.c" --toolkit 13.1
is "so is a host compiler that reads another toolkit's header" "$(of '(build)' .cause)" toolkit-mismatch
build one --build true
has "a build with no CUDA is status 1" "$status $out" "compiled no CUDA"
mkdir optional && touch optional/k.cu
printf '%s\n' 'project(p NONE)' 'option(WITH_TESTS "Tests" OFF)' 'option(GPU_CHECKS "Checks" ON)' 'option(USE_CUDA' '  "CUDA" OFF)' \
    >optional/CMakeLists.txt
build optional
is "and is told which option is off" "$(of '(build)' .diagnostic | grep -o "option on.*")" "option on with -DUSE_CUDA=ON"
build one --build 'echo "int x = y;" >try.cu; nvcc -ptx try.cu; rm try.cu; nvcc -ptx one.cu -o 1.ptx; nvcc -ptx one.cu -DTWO -o 2.ptx'
is "a trial of the compiler is no cell, and a file that is compiled twice is two" \
    "$status $(cells r.jsonl '"\(.kernel) \(.flags)"' | xargs)" "0 (build) one.cu -o 1.ptx one.cu -o 2.ptx"

build one --toolkit 13.0 --toolkit 13.1 --build-timeout 2 --build \
    'grep -q "CUDA_VERSION 13000" "$CUDA_HOME/include/cuda.h" || exit 7; sleep 999 & echo $! >'"$PWD"'/child; wait'
is "a build that hangs costs its own cells" "$(of '(build)' '"\(.toolkit[:4]) \(.diagnostic)"' | grep -o '13\..\|no progress\|status 7' | xargs)" \
    "13.0 no progress 13.1 status 7"
ok "and leaves no child" test ! -e "/proc/$(<child)/exe"

refuses "a folder with no build system" 2 "archproof run one --build 'nvcc" archproof run one

before=$(listing one)
run env -C one archproof run . --build 'nvcc -ptx one.cu' --cache-size 1K
is "from inside the project, not even the results go there" "$status $(listing one)" "0 $before"
copies() { find "$XDG_CACHE_HOME/archproof/projects" -name Makefile -o -name one.cu | wc -l; }
is "the copies count toward the cache's cap" "$(copies)" 0
build one --build true
had=$(copies)
run archproof cache clear
is "and go with cache clear" "$had $(copies)" "1 0"

needs_conda "CUDA 12.4 and 12.9"
template_sources link
write link/Makefile <<'EOF'
FLAGS = $(NVCC_GENCODE)
ifneq ($(findstring release 13,$(shell nvcc --version)),)
FLAGS += --compress-mode=size
endif
app: main.o fill.o
	nvcc $(FLAGS) $^ -o $@
%.o: %.cu
	nvcc $(FLAGS) -c $< -o $@
EOF
before=$(listing link)
build link --toolkit 12.4 --toolkit 13.0 --arch sm_80
exits "a project that does not link on one toolkit is status 1" 1
is "a flag that the Makefile guards passes on both, and the link fails on 13.0" "$(outcomes)" "\
(build) 12.4 host built
(build) 13.0 host build-failed
fill.cu 12.4 sm_80 built
fill.cu 13.0 sm_80 built
main.cu 12.4 sm_80 built
main.cu 13.0 sm_80 built"
is "with its stage and cause" "$(of '(build)' 'select(.cause) | "\(.stage) \(.cause)"')" "link link"
has "the source shows the warning that foretold it" "$(of main.cu .warning)" "#20280"
has "and the linker's words" "$(of '(build)' .diagnostic)" 'undefined reference to `void fill<int>(int*)'
ok "the report leads with a column for each toolchain" grep -qzP '^GPU .* CUDA 12.4.* CUDA 13.0.*\n(.*\n)*?A100.* compiles .* fails \(the build\)' <<<"$out"
has "and names the log" "$out" "$(of '(build)' 'select(.cause) | .log')"
run bash -c "$(of '(build)' 'select(.cause) | .command')"
has "the command to reproduce it does" "$status $err" "undefined reference"
is "nothing is written into the project" "$(listing link)" "$before"

echo '__global__ void sum(double *x) { atomicAdd(x, 1.0); }' | write sum/sum.cu
kernel later >sum/later.cu
write sum/Makefile <<'EOF'
later.o: later.cu sum.o
	nvcc -c $<
sum.o: sum.cu
	$(NVCC) $(NVCC_GENCODE) -gencode arch=compute_52,code=sm_52 -c $<
EOF
build sum --toolkit 12.9 --arch sm_80
is "each target of a failed call has its own verdict" "$(of sum.cu '"\(.target) \(.outcome) \(.cause)"')" \
    $'sm_52 build-failed needs-arch\nsm_80 built null'
has "the added target is named" "$out" "--arch asked for sm_80, but the build added sm_52 (in sum.cu)"
has "and so is what was never reached" "$out" "never reached nvcc: later.cu"
run archproof explain r.jsonl
has "explain shows the project's line" "$out" "atomicAdd(x, 1.0)"
finish
