# shellcheck shell=bash
# For tests of `archproof list`. Source this after lib.sh.
unset NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS

# listed FILTER ARGUMENT...: a jq filter over each cell; the distinct answers, sorted, joined by "; ".
listed() {
    archproof list --format json "${@:2}" 2>"$SCRATCH/.listed" |
        jq -r "[.cells[] | $1 | tostring] | unique | join(\"; \")"
}

# summary KEY ARGUMENT...: a member of the listing, such as count or digest.
summary() { archproof list --format json "${@:2}" 2>/dev/null | jq -r ".$1"; }

# For filters: the toolkit as major.minor.
# shellcheck disable=SC2034
RELEASE='(.toolkit | sub("\\.[0-9]+$"; ""))'
