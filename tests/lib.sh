# shellcheck shell=bash
# Shared by the shell tests: a scratch folder to work in, a private cache, and TAP.
# A test sources this file, makes its assertions and calls `finish`.
set -u

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${ARCHPROOF_BUILD:-$ROOT/build}
SCRATCH=$(mktemp -d)
trap 'chmod -R u+w "$SCRATCH"; rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH" || exit 1

export XDG_CACHE_HOME="$SCRATCH/.cache" LC_ALL=C.UTF-8
export G_SLICE=always-malloc ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
# The tests must give the same answers on a machine with a GPU.
export CUDA_VISIBLE_DEVICES=

# shellcheck source=tests/toolkits.sh
. "$ROOT/tests/toolkits.sh"
# Whatever else the machine has, the default toolkit is 13.0.
PATH=$BUILD:$(dirname "$(nvcc_of 13.0)"):$PATH
unset LIBRARY_PATH CI_MERGE_REQUEST_{TARGET_BRANCH,DIFF_BASE}_SHA
# archproof writes paths in the home folder with a ~.
[[ $SCRATCH != "$HOME"/* ]] || export XDG_DATA_HOME=${ADDED%/*} HOME=$SCRATCH/.home

test_count=0
status=0 out='' err=''

# A crash prints nothing, which a check for an absence would take for success. So each one is kept, and fails the
# test at `finish`. These are a sanitizer's status, and SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE and SIGSEGV.
# watched COMMAND...: runs it, and keeps a crash if it is archproof, or has that among its words.
watched() {
    "$@"
    local ended=$?
    case $ended in
    99 | 13[2-6] | 139) [[ " $* " != *[\ /]"archproof "* ]] || echo "status $ended: $*" >>"$SCRATCH/.crashes" ;;
    esac
    return "$ended"
}
# To signal a job by its id, start it as "$BUILD/archproof".
archproof() { watched command archproof "$@"; }

# ok NAME COMMAND...: passes if the command does. A failure shows what the last `run` printed.
ok() {
    local name=$1
    shift
    test_count=$((test_count + 1))
    if "$@"; then
        echo "ok $test_count - $name"
    else
        echo "not ok $test_count - $name"
        printf '%s\n' "failed: $name" "$*" "last status: $status" "$out" "$err" | head -n 80 | sed 's/^/# /' >&2
    fi
}

# run COMMAND...: sets $status, $out and $err.
run() {
    watched "$@" >"$SCRATCH/.out" 2>"$SCRATCH/.err"
    status=$?
    out=$(<"$SCRATCH/.out") err=$(<"$SCRATCH/.err")
}

contains() { [[ $1 == *"$2"* ]]; }
omits() { [[ $1 != *"$2"* ]]; }

# is NAME GOT WANTED; has NAME TEXT PART; lacks NAME TEXT PART; exits NAME STATUS
is() { ok "$1" test "$2" = "$3"; }
has() { ok "$1" contains "$2" "$3"; }
lacks() { ok "$1" omits "$2" "$3"; }
exits() { is "$1" "$status" "$2"; }

# refuses NAME STATUS PART COMMAND...: the command exits with STATUS and names PART on standard error.
refuses() {
    local name=$1 wanted=$2 part=$3
    shift 3
    run "$@"
    exits "$name: status $wanted" "$wanted"
    has "$name: says why" "$err" "$part"
}

# cells RESULTS FILTER: a jq filter over each cell, with final causes and verdicts, sorted. Where there is no
# report to filter, it fails the test.
cells() {
    archproof report --format json "$1" 2>/dev/null | jq -nr "input | .cells[] | $2" | sort
    ((PIPESTATUS[1] == 0)) || echo "cannot read the cells of $1 with: $2" >>"$SCRATCH/.crashes"
}

finish() {
    [[ ! -e $SCRATCH/.crashes ]] || out=$(<"$SCRATCH/.crashes") err='' ok "archproof never crashes, and its reports can be read" false
    echo "1..$test_count"
}

# What only conda-forge has: CUDA 12, other versions of CUB and GCC, and actionlint. With micromamba,
# scripts/bootstrap installs it all, so then nothing is ever skipped.
HAVE_CONDA_PARTS=$( (have_micromamba || [[ -e $ADDED/gcc-14 && -e $ADDED/cuda-12.0 ]]) && echo 1)

# with_conda WHAT: whether those are here, as in `if with_conda "CUDA 12.4"; then`. If not, it records a skip.
with_conda() {
    [[ $HAVE_CONDA_PARTS ]] && return
    test_count=$((test_count + 1))
    echo "ok $test_count # SKIP needs $1"
    echo "# ${0##*/}: skipped what needs $1, since there is no micromamba to install it" >&2
    return 1
}

# needs_conda WHAT: ends the test here if they are not.
needs_conda() { with_conda "$1" || { finish && exit 0; }; }
