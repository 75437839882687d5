# shellcheck shell=bash
# Where the toolkits that `scripts/bootstrap test` provides are, found without archproof's help.

# Tests may move XDG_DATA_HOME after sourcing this.
ADDED=${XDG_DATA_HOME:-$HOME/.local/share}/archproof
# actionlint and cuobjdump.
TEST_TOOLS=$ADDED/test-tools
PATH=$PATH:$TEST_TOOLS/bin
# CUDA 13.5, as `pip install --target` leaves it.
# shellcheck disable=SC2034
TEST_WHEELS=$ADDED/test-wheels

have_micromamba() { command -v "${MAMBA_EXE:-micromamba}" >/dev/null; }
# A snap cannot be installed in a container, and does not see the tests' files in /tmp.
chromium_is_a_snap() { [[ -e /etc/os-release && $(</etc/os-release) == *$'\nID=ubuntu'* ]]; }

# nvcc_of VERSION: prints the path of that toolkit's nvcc, for a version such as 12.9.
nvcc_of() {
    local nvcc
    for nvcc in "$ADDED/cuda-$1/bin/nvcc" "/usr/local/cuda-$1/bin/nvcc" $(type -ap nvcc) \
        {"${CUDA_HOME:-}","${CUDA_PATH:-}",/usr/local/cuda,/opt/cuda}/bin/nvcc; do
        if [[ -x $nvcc && $("$nvcc" --version) == *"release $1,"* ]]; then
            echo "$nvcc"
            return
        fi
    done
    echo "no CUDA $1 here; run scripts/bootstrap test" >&2
    return 1
}
