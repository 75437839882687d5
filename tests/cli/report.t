#!/bin/bash
# Every format, from stored results. UPDATE_GOLDEN=1 rewrites the golden files; read their diff afterwards.
. "$(dirname "$0")/../lib.sh"
cp "$ROOT/tests/report/hostile.jsonl" .
"$ROOT/tests/report/synthesize" 680 >sweep.jsonl
formats=(table tap junit markdown html csv json github)

# golden NAME FILE
golden() {
    [[ -z ${UPDATE_GOLDEN:-} ]] || cp "$2" "$ROOT/tests/report/golden/$1"
    run diff "$ROOT/tests/report/golden/$1" "$2"
    exits "matches the golden $1" 0
}
# in_terminal COLUMNS COMMAND_LINE
in_terminal() { TERM=xterm script -qc "stty cols $1; $2" /dev/null </dev/null | tr -d '\r'; }
xpath() { xmllint --xpath "$1" "$2"; }

for format in "${formats[@]}"; do
    archproof report hostile.jsonl --format "$format" >"hostile.$format"
    is "$format exits as the run would" $? 1
    # Of the page, only what is filled in: its header and its data.
    sed '/^<!DOCTYPE/,/^<h1>/d; /^<\/header>/,/^<\/main>/d; /^<script type="module">/,$d' "hostile.$format" >kept
    golden "hostile.$format" kept
done
run grep -laP '[\x00-\x08\x0b-\x1f]' hostile.{table,tap,junit,markdown,html,csv,json,github}
is "no format passes a control character on" "$out" ""

run prove --exec cat hostile.tap
has "prove counts the cells and the failures" "$out" "Tests: 25 Failed: 6"
lacks "prove reads all of it" "$out" "Parse errors"
is "only cells that ran are plain passes in TAP" "$(grep '^ok' hostile.tap | grep -vc ' # SKIP ')" 4
is "and in JUnit" "$(xpath 'count(//testcase[not(failure|skipped|error)])' hostile.junit)" 4
is "JUnit's totals are those of its cases" \
    "$(xpath 'concat(//testsuite/@tests, " ", //testsuite/@failures, " ", //testsuite/@skipped)' hostile.junit)" \
    "$(xpath 'concat(count(//testcase), " ", count(//failure), " ", count(//skipped))' hostile.junit)"
has "a parser gets the diagnostic back" "$(xpath 'string(//failure)' hostile.junit)" '</script><!-- ]]> & '
is "JUnit's names are distinct" "$(xpath '//testcase/@name' hostile.junit | sort -u | wc -l)" 25
is "no class name has a dot" "$(xpath 'count(//testcase[contains(@classname, ".")])' hostile.junit)" 0
is "JSON has every cell" "$(jq '.cells | length' hostile.json)" 25
is "each annotation is one line" "$(grep -vcE '^::(error|warning|notice) ' hostile.github)" 0

NO_COLOR=1 in_terminal 80 'archproof report sweep.jsonl' >narrow
golden sweep.table narrow
is "60 targets fit in 80 columns" "$(sed '/^Timings/,$d' narrow | wc -L | awk '{print $1 <= 80}')" 1
NO_COLOR='' in_terminal 80 'archproof report sweep.jsonl' >coloured
has "a terminal gets colour" "$(<coloured)" $'\e[32m+'
is "colour adds no meaning" "$(sed 's/\x1b\[[0-9;]*m//g' coloured)" "$(<narrow)"
archproof report sweep.jsonl --rows target --cols toolkit --format markdown >shaped
golden sweep.markdown shaped

# results FILE 'KERNEL TOOLKIT TARGET OUTCOME [GPU [VERDICT [DIAGNOSTIC]]]'...
results() {
    jq -nc '{type: "run", format: 1, not_run: "there is no driver"}, ($ARGS.positional[] | split(" ") |
        {type: "cell", kernel: .[0], toolkit: .[1], cub: "bundled", host_cxx: "gcc-12.2.0", std: "17", flags: "",
         target: .[2], outcome: .[3], gpu: (.[4] | select(. != "-") // null), verdict: (.[5] // "ok"),
         diagnostic: (.[6:] | join(" "))} | if .outcome == "no-load" then .cuda_error = 209 else . end),
        {type: "end"}' --args "${@:2}" >"$1"
}
results idle.jsonl 'a.cu 12.9.86 sm_80 built' 'a.cu 13.0.88 sm_80 built'
for format in table tap junit markdown html github; do
    run archproof report idle.jsonl --format $format
    has "$format says that nothing ran, and why" "$out" "Nothing ran on a GPU: there is no driver."
done
sed '2s/}$/,"reason":"the source has no main"}/' idle.jsonl >mainless.jsonl
run archproof report mainless.jsonl
has "with no GPU, that is the whole reason" "$out" "Nothing ran on a GPU: there is no driver."
run archproof report <(sed '1s/"there is no driver"/null/' mainless.jsonl)
has "with one, the cells give theirs" "$out" "Nothing ran on a GPU: the source has no main."
run archproof report idle.jsonl
has "one kernel's toolchains share a grid" "$out" $'CUDA 12.9.86    o\nCUDA 13.0.88    o'
sed '1s/}$/,"require_gpu":true}/' idle.jsonl >required.jsonl
run archproof report required.jsonl --format tap
has "an unmet --require-gpu fails in TAP" "$out" "not ok 3 - FAILED: --require-gpu"

results timed.jsonl 'a.cu 13.0.88 sm_90 passed H100' 'a.cu 13.0.88 compute_80 passed H100'
# slowest MS: the row of timings, where the PTX takes this long and the cubin 1 ms.
slowest() {
    archproof report <(jq -c ".timing.median_ms = if .target == \"sm_90\" then 1 else $1 end" timed.jsonl) | grep ' ms '
}
has "timings name the slowest cell" "$(slowest 1.5)" "+50%  compute_80"
lacks "but not among equals" "$(slowest 1.001)" compute_80

results gpus.jsonl 'a.cu 13.0.88 sm_80 passed A100' 'a.cu 13.0.88 sm_80 no-load H100 expected-failure' \
    'b.cu 13.0.88 sm_80 no-load H100 expected-failure' 'c.cu 13.0.88 sm_80 passed A100' \
    'c.cu 13.0.88 sm_80 no-load H100 unexpected-failure'
run archproof report gpus.jsonl --format markdown
has "another GPU's due refusal takes nothing from a pass" "$out" "| a.cu | **ran** |"
has "but alone it only compiles" "$out" "| b.cu | compiles |"
has "and one that is not due shows" "$out" "| c.cu | no load in part"
run archproof report gpus.jsonl --format markdown --cols gpu
has "by GPU, the refusal shows" "$out" "| a.cu | **ran** | no load |"
grep -v c.cu gpus.jsonl >two.jsonl
run archproof report two.jsonl --format markdown --rows toolkit
has "one kernel's pass does not stand for another" "$out" "| CUDA 13.0 | compiles |"

failed='13.0.88 sm_75 build-failed - unexpected-failure'
results places.jsonl "src/a.cu $failed /ci/src/a.cu(7): error: one" "src/b.cu $failed inc/b.h:9:1: error: two" \
    "src/c.cu $failed /x/targets/x86_64-linux/include/cub/k.cuh(80): error: three"$'\n'"  at line 4 of /ci/src/c.cu"
is "annotations are on the user's lines" \
    "$(archproof report places.jsonl --format github | grep -o 'file=[^,]*,line=[0-9]*' | xargs)" \
    "file=src/a.cu,line=7 file=inc/b.h,line=9 file=src/c.cu,line=4"

for index in 1 2 3; do
    jq -c --argjson i $index 'if .type == "run" then .shard = {index: $i, count: 3}
        else select(.type != "cell" or (.kernel + .toolkit | explode | add) % 3 == $i - 1) end' \
        hostile.jsonl >shard$index.jsonl
done
head -n -1 hostile.jsonl >cut.jsonl
declare -A incomplete=([table]=INCOMPLETE [tap]='not ok 26 - INCOMPLETE' [junit]='<error message="INCOMPLETE'
    [markdown]='> **INCOMPLETE' [html]='role="alert">INCOMPLETE' [csv]=',false' [json]='"complete": false'
    [github]='::error title=archproof::INCOMPLETE')
for format in "${formats[@]}"; do
    is "merged shards give one run's $format" \
        "$(archproof report shard{3,1,2}.jsonl --format "$format" | grep -v '^{"type":"run"')" \
        "$(grep -v '^{"type":"run"' "hostile.$format")"
    run archproof report cut.jsonl --format "$format"
    has "$format shows an incomplete run" "$status $out" "${incomplete[$format]}"
    exits "$format is status 3 for it" 3
done
refuses "a missing shard" 3 "shard 2/3" archproof report shard{1,3}.jsonl

refuses "an unknown format" 2 "nearest is \`junit" archproof report hostile.jsonl --format xunit
refuses "an unknown axis" 2 "nearest is \`toolkit" archproof report hostile.jsonl --rows toolkits
refuses "one axis twice" 2 "both" archproof report hostile.jsonl --rows arch --cols target
refuses "no results" 2 "name a results file" archproof report
refuses "a full disk" 3 "cannot write" bash -c 'archproof report hostile.jsonl >/dev/full'
finish
