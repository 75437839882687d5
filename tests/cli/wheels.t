#!/bin/bash
# Toolkits from NVIDIA's wheels: a real one in a Python environment, and `add` with a stand-in for pip that
# copies it. tests/slow/add.t uses the real pip.
. "$(dirname "$0")/../lib.sh"

export XDG_DATA_HOME=$SCRATCH/data SCRATCH TEST_WHEELS
mkdir -p venv/lib/python3.12 bin
ln -s "$TEST_WHEELS" venv/lib/python3.12/site-packages
files() { find "$TEST_WHEELS" -printf '%p %T@\n' | sort | cksum; }
before=$(files)

lacks "an environment that is not active is not seen" "$(archproof doctor)" test-wheels
has "an active one is" "$(VIRTUAL_ENV=$SCRATCH/venv archproof doctor)" test-wheels
has "so is one whose Python is on PATH" "$(PATH=$PATH:$SCRATCH/venv/bin archproof doctor)" test-wheels
has "and a folder in PYTHONPATH" "$(PYTHONPATH=$TEST_WHEELS archproof doctor)" test-wheels
run archproof build --toolkit ./venv --kernel arithmetic/fp4-convert --arch sm_107,sm_107f -o env.jsonl
is "a kernel links there, and its needs cover a new member of the family" \
    "$(cells env.jsonl '"\(.toolkit[:4]) \(.target) \(.outcome) \(.verdict)"')" \
    $'13.5 sm_107 build-failed expected-failure\n13.5 sm_107f built ok'
is "the environment is unchanged" "$(files)" "$before"

cat >bin/python3 <<'SCRIPT'
#!/bin/bash
echo "$*" >>"$SCRATCH/calls"
[[ $* == *'index versions'* ]] && echo "Available versions: 13.6.1rc1, 13.5.79.post1, 13.5.37, 13.2.86, 13.2.78" && exit
[[ -e $SCRATCH/fail ]] && echo "ERROR: No space left on device" >&2 && exit 1
while [[ $1 != --target ]]; do shift; done
cp -rs "$TEST_WHEELS" "$2"
cp --remove-destination {"$TEST_WHEELS","$2"}/nvidia/cu13/bin/nvcc
mkdir "$2"/nvidia_{nvml_dev,cuda_profiler_api,nvtx}-13.5.1.dist-info
if [[ $* == *nvidia_nccl_cu13* ]]; then
    mkdir -p "$2"/{nvidia_nccl_cu13-2.30.dist-info,nvidia/nccl/{include,lib}}
    touch "$2"/nvidia/nccl/{include/nccl.h,lib/libnccl.so.2}
fi
[[ $* != *cublas* ]] || mkdir "$2/nvidia_cublas-13.1.dist-info"
SCRIPT
printf '#!/bin/sh\necho "nothing provides it" >&2; exit 1\n' >bin/micromamba
chmod +x bin/*
PATH=$SCRATCH/bin:$PATH
store=$XDG_DATA_HOME/archproof

run archproof add --dry-run cuda=13.2.78
has "a patch release has a folder of its own" "$out" "cuda-13.2.78"
lacks "a dry run installs nothing" "$(<calls)" install
refuses "a release candidate" 3 "no nvcc 13.6" archproof add cuda=13.6
run archproof add cuda=13.5
has "pip gets what micromamba cannot" "$out" "cuda-13.5 is ready"
has "at the newest release, though that was packed again" "$(<calls)" "nvidia_cuda_nvcc==13.5.79.post1 "
has "with the usual components" "$(<calls)" "[nvml,profiler,nvtx,"
has "but for the stubs" "$err" "no stubs"
echo 'int main() { return cudaFree(0); }' >main.cu
ok "plain nvcc links the shared runtime there" "$store/cuda-13.5/bin/nvcc" -cudart shared main.cu
rm calls
run archproof add cuda=13.5
ok "a second time starts no pip" test ! -e calls
touch fail
refuses "a failed install" 3 "No space left" archproof add cublas=13.5
ok "the toolkit outlives it" test -e "$store/cuda-13.5/lib64/libcudart.so"
rm fail
run archproof add cublas=13.5
ok "a library keeps the compiler's version" grep -qE 'nvidia_cuda_nvcc==13\.5\.[^ ]+ .*cuda-toolkit\[cublas,' calls
has "and is added once" "$(archproof add cublas=13.5)" "there already"
run archproof add nccl=13.5
ok "NCCL is where nvcc looks" test -e "$store/cuda-13.5/include/nccl.h" -a -e "$store/cuda-13.5/lib/libnccl.so"
refuses "the driver stub" 3 "wheels have no driver-stub" archproof add driver-stub=13.5

echo '#include <cupti.h>' >lacking.cu
run archproof build lacking.cu --toolkit 13.5 --arch sm_90 -o lacking.jsonl
is "a cell says what to add" "$(cells lacking.jsonl .add_line)" "archproof add cuda=13.5 cupti"
mkdir -p other/crt && touch other/{crt/host_config.h,nv_decode.h}
echo '#include <nv_decode.h>' >lacking.cu
run archproof build lacking.cu --toolkit 13.5 --arch compute_90 -o other.jsonl -- -Iother
is "another toolkit's header does not stand in for a part" "$(cells other.jsonl .outcome)" build-failed
refuses "a static library" 3 "wheels have no libcublas-static" archproof add cublas_static=13.5
refuses "a version that neither has" 3 "13.5.37, 13.2.86" archproof add cuda=13.9
has "with both reasons" "$err" "nothing provides it"
refuses "no pip" 3 "python3-pip" env -u MAMBA_EXE PATH=/nowhere "$BUILD/archproof" add cuda=13.3
finish
