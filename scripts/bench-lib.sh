# shellcheck shell=bash
# shellcheck disable=SC2034 # The benchmarks read the variables.
# Shared by the build benchmarks: a scratch folder, a stopwatch and a table.
set -eu
shopt -s inherit_errexit
export LC_ALL=C
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
CORES=$(nproc)

# measure COMMAND...: sets $wall and $cpu, in seconds. Status 1 is a failed cell, which is a result like any other.
measure() {
    local TIMEFORMAT='%R %U %S' user system status=0
    { time "$@" >log 2>&1 || status=$?; } 2>took
    if ((status > 1)); then
        cat log >&2
        return "$status"
    fi
    read -r wall user system <took
    cpu=$(calc "$user + $system")
}

calc() { awk "BEGIN { printf \"%.${2:-3}f\", $1 }"; }

# row MEASURE FIGURE [TARGET]
row() { printf '%-52s %-44s %s\n' "$1" "$2" "${3:-}"; }

# each_line FILE: runs a file's lines as commands, one on each core.
each_line() { xargs -d '\n' -n1 -P "$CORES" -a "$1" sh -c || return 1; }

build() { "$ARCHPROOF" build -j "$CORES" -o out.jsonl "$@"; }
