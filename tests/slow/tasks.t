#!/bin/bash
# The manual's three tasks work as written, and print the lines that it quotes.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
needs_conda "CUDA 12.9"

# Columns follow the widest value, and versions follow the machine.
plain() { sed -E 's/gcc-[0-9.]+/gcc/g; s/(CUDA [0-9]+\.[0-9]+)\.[0-9]+/\1/g; s/ +/ /g'; }

# follow PAGE: runs its commands. Prints the status of each of archproof's, and the quoted lines that did not appear.
follow() {
    local line printed=$SCRATCH/printed
    cd "$ROOT" || return
    while IFS= read -r line <&3; do
        case $line in
        '$ archproof add '*) ;; # The toolkits are here already.
        '$ archproof '*)
            eval "${line#'$ '}" >"$printed" 2>&1
            echo $?
            ;;
        '$ '*) eval "${line#'$ '}" >"$printed" 2>&1 || echo "failed: $line" ;;
        *) grep -qF -- "$(plain <<<"$line")" <(plain <"$printed") || echo "missing: $line" ;;
        esac
    done 3< <(sed -n "/^\`\`\`console$/,/^\`\`\`$/{/^\`\`\`/d; s|/tmp/|$SCRATCH/|g; p}" "$ROOT/docs/$1.md")
}

is "check a pull request" "$(follow pull-request | paste -sd' ')" "1 0 0 0 0 3 0 0"
is "gate a release" "$(follow release | paste -sd' ')" "1 0 1 1 1"
# The page quotes a run on a GPU, so the rows that ran there only compile here.
is "publish a support table" "$(follow reports | grep -vE '^missing:.*(fails|ran)' | paste -sd' ')" "3 3 0 0 3"
has "the table is in the README" "$(<support-table/README.md)" "| T4, RTX 20, GTX 16 | Turing | 7.5 | compiles"
finish
