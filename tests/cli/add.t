#!/bin/bash
# `add` under faults, with a stand-in for micromamba. tests/slow/add.t uses the real one.
. "$(dirname "$0")/../lib.sh"

export XDG_DATA_HOME=$SCRATCH/data SCRATCH
store=$XDG_DATA_HOME/archproof
mkdir bin
# It knows every package but those in the file `absent`, at 5 MB each.
# While the file `hold` exists it stops halfway; with `fail` it fails there.
cat >bin/micromamba <<'SCRIPT'
#!/bin/bash
echo "$*" >>"$SCRATCH/calls"
while [[ $1 != --prefix ]]; do shift; done
prefix=$2 mode=$3 links=()
shift 3
for spec; do
    version=${spec##*=}
    [[ $spec == *=* ]] || version=9.9.9
    { [[ $version == 99 ]] || grep -qsxF "$spec" "$SCRATCH/absent"; } && echo "nothing provides $spec" >&2 && exit 1
    links+=("{\"name\": \"${spec%%=*}\", \"version\": \"$version\", \"size\": 5000000}")
    [[ $mode == --dry-run ]] && continue
    mkdir -p "$prefix"/{conda-meta,include,targets/{x86_64,sbsa}-linux/include}
    [[ $spec == cudnn* ]] && touch "$prefix/include/cudnn.h"
    touch "$prefix/conda-meta/${spec%%=*}-$version-0.json"
    [[ -e $SCRATCH/fail ]] && echo "No space left on device" >&2 && exit 1
    while [[ -e $SCRATCH/hold ]]; do touch "$SCRATCH/held" && sleep 0.02; done
done
IFS=,
echo "{\"success\": true, \"actions\": {\"LINK\": [${links[*]}], \"FETCH\": [${links[0]}]}}"
SCRIPT
cat >bin/python3 <<'SCRIPT'
#!/bin/bash
echo "$*" >>"$SCRATCH/calls"
while [[ $1 != --target ]]; do shift; done
mkdir -p "$2"/{nvidia_nccl_cu12-2.30.dist-info,nvidia/nccl/lib}
touch "$2"/nvidia/nccl/lib/libnccl.so.2
SCRIPT
chmod +x bin/*
PATH=$SCRATCH/bin:$PATH

packages() { (cd "$store/$1/conda-meta" && echo *); }
parts() { (cd "$store" && echo *); }
until_true() { until "$@"; do sleep 0.02; done; }

run archproof add --dry-run cuda=12.4
ok "a dry run says the sizes" grep -qE 'cuda-12\.4 +45\.0.MB +5\.0.MB' <<<"$out"
is "and installs nothing" "$(parts)" '*'

run archproof add cuda=12.4 CCCL=2.5.0 gcc=13 cccl=2.5.0
exits "three parts" 0
is "each has a folder" "$(parts)" "cccl-2.5.0 cuda-12.4 gcc-13"
has "the size comes first" "${out%%is ready*}" "45.0"
has "it says how to use them" "$out" "--host-cxx gcc-13"
is "only conda-forge is asked" "$(grep -vc -- '--override-channels --channel conda-forge --prefix' calls)" 0

rm calls
run archproof add cuda=12 gcc=13
has "a second time" "$out" "cuda-12.4 is there already"
ok "starts no micromamba" test ! -e calls

run archproof add cublasLt cuda=12.4
has "a library goes to the toolkit named" "$(packages cuda-12.4)" libcublas-dev
has "whose compiler keeps its version" "$(tail -n 1 calls)" "cuda-nvcc-impl==12.4"
run archproof add cufft_static=12.4 curand=12
has "earlier libraries stay" "$(packages cuda-12.4)" "libcublas-dev"
has "a static library" "$(packages cuda-12.4)" "libcufft-static"
has "two names for one toolkit" "$(packages cuda-12.4)" "libcurand-dev"
run archproof add cuda cublas
run archproof add cuda
has "the newest is not replaced" "$(packages cuda-9.9)" libcublas-dev

has "and has the usual components" "$(packages cuda-9.9)" cuda-nvml-dev
run archproof add cuda=12.4 nvFatbin cudnn nccl
ok "NCCL comes as a wheel, and lands where nvcc looks" test -e "$store"/cuda-12.4/lib64/libnccl.so
ok "so does cuDNN" test -L "$store/cuda-12.4/include" -a -e "$store/cuda-12.4/include/cudnn.h"
run archproof add cupti=12.4
has "cuDNN keeps its version too" "$(grep -v pip calls | tail -n 1)" "cudnn==9.9.9"
has "and so does NCCL" "$(tail -n 1 calls)" "nvidia_nccl_cu12==2.30"

rm "$store"/cuda-9.9/conda-meta/cuda-{driver,nvml,nvtx,profiler}*
run archproof add cuda=9.9
is "adding again completes a toolkit" "$(packages cuda-9.9 | grep -oE 'cuda-(driver|nvml|nvtx|profiler)|libcublas' | xargs)" \
    "cuda-driver cuda-nvml cuda-nvtx cuda-profiler libcublas"
printf '%s\n' cuda-nvml-dev cuda-nvtx-dev >absent
run archproof add cuda=12.6
has "what the channel lacks is left out, and named" "$err" "cuda-12.6 is without nvml, nvtx, which"
has "the rest is not" "$(packages cuda-12.6)" cuda-profiler-api
rm calls
run archproof add cuda=12.6
ok "it is not asked for again" test ! -e calls
refuses "unless by name" 3 "nothing provides cuda-nvml-dev" archproof add nvml=12.6
rm absent
run archproof add nvml=12.6
has "which gets it once it is there" "$(packages cuda-12.6)" cuda-nvml-dev

before="$(parts) $(packages cuda-12.4)"
unchanged() { is "$1" "$(parts) $(packages cuda-12.4)" "$before"; }
refuses "an unknown version" 3 "nothing provides" archproof add cub=1.16.0 gcc=99
unchanged "nothing is installed until all is planned"
touch fail
refuses "a failed install" 3 "No space left" archproof add cuda=12.4 cusparse
unchanged "the toolkit outlives it"
rm fail

touch hold
for signal in TERM KILL; do
    rm -f held
    "$BUILD/archproof" add cuda=12.4 cusparse &>/dev/null &
    until_true test -e held
    kill -"$signal" $!
    wait $! 2>/dev/null
    unchanged "SIG$signal leaves nothing half done"
done

rm -f held
"$BUILD/archproof" add cuda=12.4 cusparse &>/dev/null &
first=$!
until_true test -e held
"$BUILD/archproof" add cuda=12.4 nvrtc &>second.log &
until_true grep -qs waiting second.log
rm hold
ok "of two at once, the first succeeds" wait "$first"
ok "and the second, after waiting" wait $!
has "the first one's library is kept" "$(packages cuda-12.4)" libcusparse-dev
has "the second one's is added" "$(packages cuda-12.4)" cuda-nvrtc-dev
ok "no leftovers" test ! -e "$store/.unfinished"

refuses "no micromamba" 3 "micromamba-installation" env -u MAMBA_EXE PATH=/nowhere "$BUILD/archproof" add cub
refuses "nothing named" 2 "name what to add" archproof add
refuses "a typo" 2 "the nearest is \`cublas" archproof add cuda=12.4 cubals
refuses "a library's own version" 2 "that of its toolkit" archproof add cudnn=9.8
refuses "an archive that no package has" 2 "link the shared one" archproof add cudnn_static
refuses "another channel" 2 "a version is numbers" archproof add 'cuda=12.4[channel=other]'
refuses "an unwritable folder" 3 "cannot work in" env XDG_DATA_HOME=/dev/null/data archproof add cub
finish
