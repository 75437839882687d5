# shellcheck shell=bash
# Builds the rows of a table in tests/advice, each with its one toolkit, and checks the cause and the fix.

# part LABEL: the lines of that part of an explanation, from standard input.
part() { awk -v label="$1" '/^  [^ ]/ { on = $1 == label } /^[^ ]|^$/ { on = 0 } on { print substr($0, 15) }'; }

# advise FILE TOOLKIT TARGET FLAGS [OPTION...]: sets $cause, $explanation and $fix. In FLAGS, {13.0} is that
# toolkit's prefix.
advise() {
    local flags=() word nvcc
    [[ $4 == - ]] || read -ra flags <<<"$4"
    for word in "${!flags[@]}"; do
        [[ ${flags[word]} =~ \{([.0-9]+)\} ]] || continue
        nvcc=$(realpath "$(nvcc_of "${BASH_REMATCH[1]}")")
        flags[word]=${flags[word]/"${BASH_REMATCH[0]}"/${nvcc%/bin/nvcc}}
    done
    [[ -e $1 ]] || cp "$ROOT/tests/advice/$1" .
    run archproof build "$1" --toolkit "$2" --arch "$3" -o advice.jsonl "${@:5}" -- "${flags[@]}"
    cause=$(cells advice.jsonl .cause)
    explanation=$(archproof explain advice.jsonl)
    fix=$(part Fix <<<"$explanation")
    # shellcheck disable=SC2034 # A failed assertion shows it.
    out=$explanation
}

# check_advice TABLE [OPTION...]
check_advice() {
    local file toolkit target flags wanted pattern
    while IFS=$'\t' read -r -u 3 file toolkit target flags wanted pattern _; do
        advise "$file" "$toolkit" "$target" "$flags" "${@:2}"
        [[ $wanted == '*' ]] || is "$file: the cause" "$cause" "$wanted"
        ok "$file: the fix" grep -qE -- "$pattern" <<<"$fix"
    done 3< <(tail -n +2 "$ROOT/tests/advice/$1")
}

# Projects whose build scripts are at fault. Each has k.cu, which needs 8.0, and plain.cu, which suits any arch.

# project NAME SCRIPT <TEXT: makes one, with that build script. A CMakeLists.txt gets its first line.
project() {
    mkdir -p "$1"
    echo '__global__ void sum(int *x) { *x = __reduce_add_sync(~0u, *x); }' >"$1/k.cu"
    echo '__global__ void one(int *x) { *x = 1; }' >"$1/plain.cu"
    printf 'extern "C" int cuInit(unsigned);\nint main() { return cuInit(0); }\n' >"$1/driver.cpp"
    [[ $2 != CMakeLists.txt ]] || echo 'cmake_minimum_required(VERSION 3.24)' >"$1/$2"
    cat >>"$1/$2"
}

# blames NAME CAUSE PATTERN [OPTION...]: its build fails for that cause, and the fix, as one line, matches.
blames() {
    run archproof build "$1" -o "$1.jsonl" "${@:4}"
    out=$(archproof explain "$1.jsonl" '(build)')
    is "$1: the cause" "$(cells "$1.jsonl" '.cause // empty' | sort -u)" "$2"
    ok "$1: the fix" grep -qE -- "$3" <<<"$(part Fix <<<"$out" | paste -sd ' ')"
}

# cured NAME SED_SCRIPT: with that edit of its script, which is what the fix says, it builds without archproof.
cured() {
    if [[ -e $1/Makefile ]]; then
        sed -i "$2" "$1/Makefile" && run make -C "$1"
    else
        sed -i "$2" "$1/CMakeLists.txt" && run bash -c "cmake -S $1 -B $1.build && cmake --build $1.build"
    fi
    exits "$1: the fix cures it" 0
}
