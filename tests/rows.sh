# shellcheck shell=bash
# Builds the rows of an expected.tsv with real toolkits, and checks their outcomes and causes.

# rows FOLDER FILE: the table's rows for one file, in order.
rows() { awk -F'\t' -v file="$2" '$1 == file' "$1/expected.tsv" | sort; }

# build_rows FOLDER FILE: one run of exactly those rows, into FILE.jsonl.
build_rows() {
    cp "$1/$2" .
    rows "$1" "$2" | awk -F'\t' '
        { flags = $4 == "-" ? "" : $4 }
        NR == 1 { printf "sources: %s\ntoolkit: %s\narch: %s\nflags: \"%s\"\n", $1, $2, $3, flags; next }
        NR == 2 { print "include:" }
        { printf "  - {toolkit: %s, arch: %s, flags: \"%s\"}\n", $2, $3, flags }' >"$2.yaml"
    run archproof build "$2.yaml" -o "$2.jsonl"
}

# as_rows RESULTS: the cells in the table's form.
as_rows() {
    cells "$1" '[.kernel, (.toolkit | split(".")[:2] | join(".")), .target,
                 (.flags | sub("^$"; "-")), .outcome, .cause // "-"] | @tsv'
}

# check_rows FOLDER FILE...
check_rows() {
    local file
    for file in "${@:2}"; do
        build_rows "$1" "$file"
        is "$file" "$(as_rows "$file.jsonl")" "$(rows "$1" "$file")"
    done
}

# files_of FOLDER: every file that the table names.
files_of() { tail -n +2 "$1/expected.tsv" | cut -f1 | uniq; }

# Splits tests/cases between two tests, which can run side by side.
# shellcheck disable=SC2034
ARCH_CASES='^(atomicadd-double|dp4a|wmma|cp-async|wgmma|fp4|barrier|static-shared|arch-)'
