#!/bin/bash
# What --kernel takes for a name, and when LIBRARY_PATH gets a note.
. "$(dirname "$0")/../lib.sh"

mkdir -p src/old lib
for file in scan.cu src/scan.cu src/sort.cu src/old/sort.cu src/old/merge.cu src/resort.cu; do
    echo 'int main() {}' >"$file"
done
sources=(scan.cu src/*.cu src/old/*.cu)
list() { run archproof list --toolkit 13.0 --arch sm_80 --format json "$@"; }
# selects NAME WANTED ARGUMENT...
selects() {
    list "${@:3}"
    is "$1" "$(jq -r '[.. | .kernel? // empty] | unique | join(" ")' <<<"$out")" "$2"
}

for name in add-double add-double.cu atomics/add-double.cu 'add-doub*'; do
    selects "$name is a corpus kernel" atomics/add-double --kernel "$name"
done
is "with no note" "$err" ""
for name in merge merge.cu old/merge old/merge.cu src/old/merge; do
    selects "$name is a source" src/old/merge.cu "${sources[@]}" --kernel "$name"
done
selects "a name that matches as it is means no more" scan.cu "${sources[@]}" --kernel scan.cu
selects "nor does a glob" "scan.cu" "${sources[@]}" --kernel 'sca*'
selects "a name that several files have selects them" "src/old/sort.cu src/sort.cu" "${sources[@]}" --kernel sort
has "and says so" "$err" "\`sort\` selects 2 files, src/sort.cu and src/old/sort.cu; add a folder"
selects "names add up" "scan.cu src/old/merge.cu src/resort.cu" "${sources[@]}" --kernel merge --kernel scan.cu --kernel resort
refuses "part of a name" 2 "matches \`erge\`" archproof list "${sources[@]}" --kernel erge
refuses "a bare name's typo" 2 "the nearest is \`atomics/add-double\`" archproof list --kernel add-duoble
archproof build src/old/*.cu --toolkit 13.0 --arch compute_80 --bundle bundle -o built.jsonl &>/dev/null
run archproof run bundle --kernel merge -o ran.jsonl
is "a bundle takes a bare name too" "$(cells ran.jsonl .kernel)" src/old/merge.cu

touch lib/libmine.a lib/libcudart.so
export LIBRARY_PATH=/nowhere:$PWD/lib
list scan.cu
is "LIBRARY_PATH gets no note if nothing is linked from it" "$status$err" 0
list scan.cu -- -lcudart -lother
is "nor for what the toolkit has, or it lacks" "$status$err" 0
for flags in -lmine '-l other,mine' '-Xlinker -lmine' '-Xcompiler -Wl,-lmine' -l:libmine.a; do
    read -ra words <<<"$flags"
    list scan.cu -- "${words[@]}"
    has "it does for $flags" "$err" "LIBRARY_PATH is ignored, since it would change builds unseen; to link $PWD/lib/libmine.a"
done
touch lib/libstdc++.so
list scan.cu
has "and for what every link takes" "$err" "lib/libstdc++.so"
jq -n --arg here "$PWD" '[{directory: $here, file: "scan.cu", command: "nvcc -c scan.cu -lmine"}]' >compile_commands.json
list -p compile_commands.json
lacks "but not where nothing is linked" "$status$err" LIBRARY_PATH
exits "which lists" 0
echo '#error no' >broken.cu
run archproof build broken.cu --toolkit 13.0 --arch sm_80 -o broken.jsonl
is "nor is it in the command that repeats a failure to compile" "$(cells broken.jsonl '.command | test("nvcc") and (test("LIBRARY_PATH") | not)')" true
finish
