#!/bin/bash
# What `(build)` makes of a project's log and its calls of nvcc, and what the copy holds.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/own-build.sh"
. "$ROOT/tests/light.sh"

build() { run archproof build app -o r.jsonl --build "$@"; }
whole() { each "select(.kernel == \"(build)\") | $1"; }
kernel one | write app/one.cu
compile="nvcc ${LIGHT[*]} -ptx one.cu"

# log NAME STAGE HEADLINE TEXT [COMMAND]: a build that prints TEXT and fails.
log() {
    printf '%b\n' "$4" >log
    build "${5:-true}; cat '$PWD/log'; exit 2"
    is "$1" "$status $(whole '"\(.outcome) \(.stage) \(.diagnostic | split("\n")[0] | rtrimstr(" ") | gsub(" +"; " "))"')" "1 build-failed $2 $3"
}
log "CMake's error, with what is indented below it" configure "CMake Error at L:1 (message): No such thing" \
    'noise\nCMake Error at L:1 (message):\n  No such\n  thing\n\nmore'
log "or a compiler's words further down" configure "nvcc fatal : bad arch" 'CMake Error at L:1:\n  Broken\n\n    nvcc fatal : bad arch\n    more'
has "and then all of it" "$(whole .diagnostic)" $'bad arch\nCMake Error at L:1:'
log "Meson's" configure "meson.build:1:0: ERROR: no" 'noise\nmeson.build:1:0: ERROR: no'
log "a link, though its last words are a compiler's" link "a.o: undefined reference to \`f'" \
    "noise\na.o: undefined reference to \`f'\ncollect2: error: ld returned 1 exit status"
log "a host compiler's" compile "/a.c:1:1: error: no" 'make: *** No rule\n/a.c:1:1: error: no'
log "Make's" configure "make: *** No rule to make target" 'noise\nmake: *** No rule to make target'
log "Python's, indented by pip and on two lines" configure "RuntimeError: no CUDA" 'noise\n  RuntimeError: \n  no CUDA'
log "the same once CUDA has been compiled" compile "ValueError: no" 'ValueError: no\nmore' "$compile"
is "which leaves no file unreached" "$(whole .warning)" null
log "words that are not known" configure "the build command exited with status 2" 'who knows'
has "are quoted" "$(whole .diagnostic)" "who knows"

touch app/{a,b,c,d,e}.cu app/x.h
build true
is "six files are named" "$(whole .warning)" "never reached nvcc: a.cu, b.cu, c.cu, d.cu, e.cu, one.cu"
touch app/f.cu
build true
is "and more are counted" "$(whole .warning)" "never reached nvcc: a.cu, b.cu, c.cu, d.cu, e.cu, f.cu and 1 more"
build false
is "none is named where the project does not configure" "$(whole .warning)" null
mkdir app/many && mv app/?.cu app/many && touch app/many/g.cu
build true
is "a folder stands for many" "$(whole .warning)" "never reached nvcc: 7 files in many, one.cu"
rm -r app/many

build "$compile -arch=sm_80" --arch compute_80
is "a build that does as it is asked" "$status $(whole '[.warning, .reason, .build.compile_seconds > 0]')" \
    "0 [null,\"a project's code runs only in its tests\",true]"
build "$compile -arch=sm_80" --arch 'compute_80 compute_90'
has "one that leaves a target out" "$status $(whole .stage) $(whole .diagnostic)" "1 configure archproof: error: --arch asked for compute_80"
build "$compile -arch=sm_80; false" --arch 'compute_80 compute_90'
is "is not blamed for that if it stopped early" "$(whole .warning)" null
build "$compile -arch=sm_70; echo 'later: error: other'; false"
has "a source's failure comes before the log's" "$(whole '"\(.stage) \(.diagnostic)"')" "plan nvcc fatal"

build "$compile -ccbin clang++"
has "the project's own host compiler is a warning" "$status $(whole .warning)" "0 the build gave nvcc the host compiler clang-"
build "$compile -ccbin clang++" --host-cxx g++
has "and a failure if another was asked for" "$status $(whole .diagnostic)" "1 archproof: error: the build gave nvcc the host compiler clang-"

build "$compile -ccbin /absent/g++"
is "one that is not there is the project's fault" "$status $(whole .outcome)" "1 build-failed"

sources() { each "select(.kernel != \"(build)\") | $1"; }
two="-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90"
write app/part.cu <<'EOF'
__device__ int far();
__global__ void near(int *x) { *x = far(); }
#if __CUDA_ARCH__ == 800
#error not here
#endif
EOF
build "nvcc ${LIGHT[*]} -dc part.cu $two"
is "a failed call's targets are judged alone, as relocatable code if it was" "$(sources .outcome)" "build-failed; built"
build "nvcc ${LIGHT[*]} -dc part.cu $two" -- -DASKED
is "with each flag as often as the call had it" "$(sources '[.command // "" | scan("-DASKED")] | length')" "1; 0"
echo 'constexpr int archs[] = {__CUDA_ARCH_LIST__}; static_assert(sizeof archs == 4, "together");' >app/part.cu
build "nvcc ${LIGHT[*]} -c part.cu $two"
is "targets that fail only together all fail" "$(sources '[.outcome, (.diagnostic | test("together")), (.warning | test("builds alone"))]')" \
    '["build-failed",true,true]; ["build-failed",true,true]'
rm app/part.cu
build "$compile -arch=nonsense"
is "a call whose archs cannot be read fails for the host" "$(sources '"\(.target) \(.outcome)"')" "host build-failed"
build "$compile"
is "and one with no arch is for nvcc's default" "$(sources .target)" compute_75

echo outside >outside
mkdir app/inner
ln -s ../one.cu app/inner/relative
ln -s "$PWD/app/one.cu" app/absolute
ln -s ../outside app/outward
git -C app init -q && git -C app add one.cu && git -C app -c user.name=n -c user.email=e commit -qm "the subject"
build 'echo "// the copy" >>one.cu; tail -qn 1 inner/relative absolute outward; git log --format=%s'
is "links in the copy lead where they led, and git works there" "$(<"$(whole .log)")" $'// the copy\n// the copy\noutside\nthe subject'
is "while the project stays as it was" "$(<app/one.cu)" "$(kernel one)"
finish
