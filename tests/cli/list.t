#!/bin/bash
# shellcheck disable=SC2016
# Which cells options and .cu files select, and how `list` shows them.
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/listing.sh"

mkdir src
for name in a b c; do echo "__global__ void $name() {}" >src/$name.cu; done
one=(src/a.cu --toolkit 13.0)
cell=("${one[@]}" --arch sm_80)

# Inputs.
run archproof list --toolkit 13.0
exits "no input is the quick matrix" 0
has "the table counts cells" "$out" "77 cells in 11 units"
is "--kernel selects from the whole corpus" "$(summary units --kernel '*' --toolkit 13.0)" \
    "$(find "$ROOT/kernels" -name '*.cu' | wc -l)"
is "--kernel repeats" "$(listed .kernel --kernel 'cub/sc*' --kernel warp/match)" "cub/scan; warp/match"
refuses "a kernel's typo" 2 'the nearest is `thrust/reduce`' archproof list --kernel thrust/redcue
refuses "a topic's typo" 2 'the nearest is `atomics/*`' archproof list --kernel 'atomcs/*'
touch $'red\e[31m.cu'
has "a name stays text in the table" "$(archproof list red*.cu 2>/dev/null)" 'red\x1b[31m.cu'
refuses "and in a message" 2 'blue\x1b[34m.cu' archproof list $'blue\e[34m.cu'
is "a file named twice is one unit" "$(summary units src/a.cu ./src/../src/a.cu src/b.cu)" 2
is "--kernel filters files" "$(listed .kernel src/*.cu --kernel ./src/b.cu)" src/b.cu
is "--root names sources" "$(listed .kernel src/a.cu --root src)" a.cu
is "a source outside the root" "$(cd src && mkdir x && listed .kernel a.cu --root x)" ../a.cu
is "--link makes one unit" "$(listed '[.kernel, (.commands | length)]' --link src/b.cu src/a.cu --commands)" '["src/b.cu",2]'
refuses "an absent source" 2 "nope.cu" archproof list nope.cu
refuses "a database without -p" 2 "-p compile_commands.json" archproof list compile_commands.json
refuses "two projects" 2 "one project" archproof list src .
refuses "a C++ file" 2 "no .cu file" archproof list a.cpp
refuses "an unknown format" 2 github-matrix archproof list --format xml
run archproof list "${cell[@]}" -j 2 -o out.jsonl --resume --isolate --timeout 5 --format tap
has "a command line of run" "$out" "1 cell in 1 unit"
run archproof build "${one[@]}" --arch 'sm_70 compute_80' --bundle bundle -o out.jsonl
is "a bundle" "$(listed .target bundle)" "compute_80; sm_70"
is "part of one" "$(listed .target bundle --arch compute_80)" compute_80

needs_conda "CUDA 12"
# Axes.
is "axes multiply" "$(summary count src/[ab].cu --toolkit 12.9 --toolkit 13.0 --std 17,20 --arch '8.0;9.0+PTX')" 24
is "one toolkit named three ways" "$(summary count "${cell[@]}" --toolkit "$(nvcc_of 13.0)" --toolkit 13.0)" 1
has "all toolkits" "$(listed "$RELEASE" src/a.cu --toolkit all --arch sm_80)" "12.9; 13.0; 13.1; 13.2"
is "CUB versions" "$(listed .cub "${cell[@]}" --cub bundled --cub 2.8.5)" "2.8.5; bundled"
is "a standard as people type it" "$(listed .std "${cell[@]}" --std c++17 --std 17 --std default)" "17; default"
refuses "no such standard" 2 "no C++ standard" archproof list "${cell[@]}" --std 18
refuses "an absent toolkit" 3 "archproof add cuda=11.1" archproof list src/a.cu --toolkit 11.1
refuses "an absent CUB" 3 "archproof add" archproof list "${cell[@]}" --cub 2.1.77
refuses "an absent library" 3 "archproof add cuda=12.0 cublas" \
    archproof list --kernel libraries/cublas-sgemm --toolkit 12.0
is "unless the kernel's needs name it" \
    "$(listed .unmet_need --kernel libraries/cublas-static --toolkit 12.0 --arch sm_80)" library=cublas_static
for copy in one two; do
    mkdir -p $copy/cub && echo '#define CUB_VERSION 200100' >$copy/cub/version.cuh
done
refuses "two CUBs of one version" 2 "are both 2.1.0" archproof list "${cell[@]}" --cub one --cub two

# Targets.
refuses "an arch that does not exist" 2 "the nearest" archproof list "${one[@]}" --arch sm_99
refuses "an arch that does not exist yet" 2 "the nearest" archproof list "${one[@]}" --arch sm_190
refuses "a .cu file has no host target" 2 --arch archproof list "${one[@]}" --arch host
is "a refused arch stays a cell" "$(listed .target "${one[@]}" --arch sm_70)" sm_70
is "every depends on the toolkit" \
    "$(listed "select(.target == \"sm_70\") | $RELEASE" src/a.cu --toolkit 12.9,13.0 --arch every)" 12.9
export STANDIN_GPUS=L4:89,V100:70
run standin archproof list "${one[@]}"
has "the default adds a visible GPU" "$out" sm_89
lacks "but none that the toolkit refuses" "$out" sm_70
run standin archproof list "${one[@]}" --shard 1/1
lacks "and none to a shard" "$out" sm_89
run standin archproof list "${one[@]}" --arch native --fallback sm_75
has "native" "$out" "sm_70 sm_89 compute_89"
refuses "native without a GPU" 3 --fallback archproof list "${one[@]}" --arch native
is "native falls back" "$(listed .target "${one[@]}" --arch native --fallback sm_75)" sm_75
has "aloud" "$(<.listed)" "falls back to sm_75"
refuses "but not to itself" 2 "stand in for itself" archproof list "${one[@]}" --arch native --fallback native

# Flags.
is "flags are recorded" "$(listed .flags "${cell[@]}" -- -O3 -t4 '-DA=b c' --threads 2 -std=c++20)" "-O3 '-DA=b c' -std=c++20"
is "another tool's flags are its own" "$(listed .flags "${cell[@]}" -- -Xptxas -v -maxrregcount 32)" "-Xptxas -v -maxrregcount 32"
for flag in -arch=sm_80 '-gencode arch=compute_80,code=sm_80' '-o x' -c -dc -ccbin=g++ -E -MD --keep --dryrun --fdevice-syntax-only other.cu; do
    # shellcheck disable=SC2086
    refuses "the flag $flag" 2 "\`${flag%% *}\` cannot be passed" archproof list "${cell[@]}" -- $flag
done
echo '-O2 -arch=sm_90' >flags.rsp
refuses "an arch in a response file" 2 --arch archproof list "${cell[@]}" -- --options-file flags.rsp
refuses "two standards" 2 "keep one" archproof list "${cell[@]}" --std 17 -- -std=c++20
refuses "an arch in the environment" 2 NVCC_APPEND_FLAGS env NVCC_APPEND_FLAGS=-arch=sm_80 archproof list "${cell[@]}"
is "other flags there are recorded" "$(NVCC_PREPEND_FLAGS=-DA NVCC_APPEND_FLAGS=-DZ listed .flags "${cell[@]}" -- -O3)" "-DA -O3 -DZ"
has "with a notice" "$(<.listed)" "NVCC_PREPEND_FLAGS is set"

# What nvcc's shell would act on.
for name in 'a$(touch ran)' 'a`touch ran`' 'a"b' 'a\b' $'a\nb'; do
    touch "$name.cu"
    refuses "the source ${name@Q}" 2 "hands it to a shell" archproof list "$name.cu"
done
ln -s 'a$(touch ran).cu' link.cu
refuses "a link to one" 2 "hands it to a shell" archproof list link.cu
for flag in '-DA=$(touch ran)' '-I`touch ran`' '-Xcompiler=-O2;touch ran'; do
    refuses "the flag $flag" 2 "hands it to a shell" archproof list "${cell[@]}" -- "$flag"
done
refuses "a quote in an include path" 2 garbles archproof list "${cell[@]}" -- "-Iit's"
mv one a,b
refuses "a comma in CUB's path" 2 "splits the path" archproof list "${cell[@]}" --cub a,b
touch a,b.cu
refuses "one in a source's name" 2 "splits the path" archproof list a,b.cu
odd="it's a b; (é) [1]"
mkdir "$odd, too" && echo 'static_assert(F(2) == 3, "");' >"$odd, too/$odd.cu"
run archproof list "$odd, too/$odd.cu" --toolkit 13.0 --arch compute_80 --commands -- '-DF(x)=(x+1)'
ok "other names work, in a command that a shell runs" bash -ec "${out:-false}"

# Declarations.
cat >declared.cu <<'EOF'
/* A licence. */
// needs: arch>=90
// Flags: -DDECLARED
#include "archproof.cuh"
// flags: -DTOO_LATE
EOF
run archproof list declared.cu --toolkit 13.0 --arch sm_80 --commands
has "a user's kernel declares flags" "$out" -DDECLARED
lacks "in its leading comment only" "$out" TOO_LATE
is "but its needs excuse nothing" "$(listed .unmet_need declared.cu --arch sm_80)" null
sed -i 's/arch>=90/arch=>90/' declared.cu
refuses "a need that cannot be read" 2 "declared.cu:2: cannot read the need" archproof list declared.cu
echo '// flags: -o as the reader likes' >plain.cu
is "other files declare nothing" "$(summary units plain.cu)" 1

# Shards and digests.
many=(--kernel 'atomics/*' --kernel 'cub/*' --toolkit '12.9,13.0' --arch every)
for i in 1 2 3; do archproof list "${many[@]}" --format json --shard $i/3; done >shards.json
is "shards make up the whole, once" "$(jq -c '.cells[]' shards.json | sort)" \
    "$(archproof list "${many[@]}" --format json | jq -c '.cells[]' | sort)"
is "and share its digest" "$(jq -r .digest shards.json | sort -u)" "$(summary digest "${many[@]}")"
is "the slow kernels are spread" \
    "$(jq -s 'map([.cells[] | select(.kernel | startswith("cub/"))] | length) | max < 1.25 * min' shards.json)" true
is "a shard may be empty" "$(summary count "${cell[@]}" --shard 2/2)" 0
for shard in 0/2 3/2 2 1/x; do refuses "the shard $shard" 2 "I from 1 to N" archproof list --shard $shard; done
is "a GitHub matrix" "$(archproof list "${many[@]}" --format github-matrix | jq -c .)" \
    '{"include":[{"shard":"1/2","index":1},{"shard":"2/2","index":2}]}'
is "has no more jobs than units" "$(archproof list src/*.cu --format github-matrix --shards 8 | jq '.include | length')" 3

mkdir -p here/include && echo '#include <h.h>' >here/k.cu && echo '// one' >here/include/h.h && cp -r here there
digest() { (cd "$1" && summary digest k.cu --toolkit 13.0 --arch "${2:-sm_80}" -- "-I$PWD/include"); }
first=$(digest here)
is "a digest does not depend on the folder" "$(digest there)" "$first"
ok "but on the targets" test "$(digest there sm_90)" != "$first"
echo '// two' >there/include/h.h
ok "on the project's headers" test "$(digest there)" != "$first"
echo >>here/k.cu
ok "and on the source" test "$(digest here)" != "$first"

finish
