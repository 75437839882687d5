#!/bin/bash
# shellcheck disable=SC2016
# A project's archproof.yaml: its configurations, presets, -D and --force-arch.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/listing.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/own-build.sh"

yaml() { printf '%s\n' "$@" >p/archproof.yaml; }
configs() { listed .config "$@"; }
# The file of that name in the copy that was built last.
made() { find "$XDG_CACHE_HOME" -name "$1" -printf '%T@ %p\n' | sort -n | tail -n 1 | cut -d' ' -f2-; }

mkdir p && cat >p/CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.21)
project(p NONE)
if(BROKEN)
  message(FATAL_ERROR "broken on purpose")
endif()
add_custom_target(tell ALL VERBATIM COMMAND sh -c "echo '${A}' \"$V\" >told")
enable_testing()
add_test(NAME t COMMAND true)
EOF

yaml 'cmake: -DA=1;2' 'env: {V: all}' 'config:' '  plain:' '  own: {cmake: -DA=$V, env: {V: "$V-$$-${U}"}}' \
    '  broken: {cmake: [-DBROKEN=ON]}' '  typed: {build: echo typed $V >told}' \
    'expect: {config: bro*, outcome: build-failed}'
is "a folder's file is read" "$(configs p)" "broken; own; plain; typed"
has "and that is said" "$(<.listed)" "read p/archproof.yaml"
is "so is the working folder's" "$(cd p && configs)" "broken; own; plain; typed"
is "when named, it means its project" "$(listed .kernel p/archproof.yaml)" "(build)"
is "--kernel alone still names the corpus" "$(cd p && listed .kernel --kernel warp/match)" warp/match
is "--config selects" "$(configs p --config own --config 'p*')" "own; plain"
is "each is a job" "$(archproof list p --format github-matrix 2>/dev/null | jq '.include | length')" 4
# shellcheck source=packaging/completion.bash
completed() { (cd p && . "$ROOT/packaging/completion.bash" && COMP_WORDS=(archproof run "$@") COMP_CWORD=3 &&
    _archproof archproof "$2" && echo "${COMPREPLY[*]}"); }
is "names complete" "$(completed --config p)" plain
refuses "a mistyped name" 2 'the nearest is `plain`' archproof list p --config plan
refuses "-D beside a typed build" 2 "which p/archproof.yaml:7:18 replaces" archproof list p -DA=1
refuses "--build beside cmake" 2 "which --build replaces" archproof list p --build make
refuses "-D with no project" 2 "nvcc's flags go after --" archproof list -DA=1

U=u run archproof build p -o all.jsonl --bundle bundle
exits "an expectation takes a configuration" 0
is "each has its cell" "$(cells all.jsonl 'select(.kind == "build") | "\(.config) \(.outcome)"' | xargs)" \
    "broken build-failed own built plain built typed built"
is "and its copy, arguments and variables" "$(find "$XDG_CACHE_HOME" -name told -exec cat {} + | sort | paste -sd,)" \
    '1;2 all,all-$-u all-$-u,typed all'
has "the report says what was read" "$(archproof report all.jsonl)" "read p/archproof.yaml"
is "as does the run's record" "$(jq -r 'select(.type == "run").matrix_file' all.jsonl)" p/archproof.yaml
is "the CSV has the name" "$(archproof report all.jsonl --format csv | grep -cE '^.test.*,own(,|$)')" 1
is "a bundle selects by it" "$(configs bundle --config own)" own
U=there standin archproof run bundle --config own --test 'echo "V is $V"' -o r.jsonl &>/dev/null
has "and carries its variables" "$(<"$(of '(test)' .log)")" 'V is all-$-there'
run archproof compare all.jsonl --across config --base plain
exits "compare --across finds the broken one" 1
has "and names it" "$out" broken
run archproof build p --config plain --baseline all.jsonl -o fewer.jsonl
has "a baseline's other configurations are missed" "$out" "with CUDA 13.0, config broken."
archproof build p --config own --config typed --shard 1/2 -o 1.jsonl &>/dev/null
archproof build p --config own --config typed --shard 2/2 -o 2.jsonl &>/dev/null
run archproof report 1.jsonl 2.jsonl
exits "shards with different commands merge" 0
archproof build p --config plain -D 'A=x y' -o d.jsonl &>/dev/null
is "-D outranks the file" "$(<"$(made told)")" "x y all"

yaml 'std: [17, 20]' 'config: {a: {}, b: {}}' 'exclude: {config: b}' 'include: {config: b, std: 20}'
is "exclude and include" "$(listed '.config + .std' p)" "a17; a20; b20"

echo '{test: "true", include: {config: a}}' >installed.yaml
refuses "an item's name where there are none" 2 'unknown configuration `a`' archproof list installed.yaml

# bad NAME MESSAGE LINE...
bad() { yaml "${@:3}" && refuses "$1" 2 "$2" archproof build p -o bad.jsonl; }
bad "a mistyped key" 'archproof.yaml:3:7: unknown key `cmkae`; the nearest is `cmake`' config: '  a:' '      cmkae: x'
bad "a mistyped name in an item" ':2:19: unknown configuration `fats`' 'config: {fast: {}}' 'exclude: {config: fats}'
bad "a repeated name" '`a` is repeated' config: '  a:' '  a:'
bad "a list of names" 'takes names with values' 'config: [a, b]'
bad "a variable that would not last" 'names CUDA_HOME' 'env: {CUDA_HOME: /opt}'
bad "a pasted no-break space" '`test` holds a no-break space' $'test: ctest\xC2\xA0-j2'
bad "a pasted fence" 'Markdown' '```yaml' 'std: 17' '```'
bad "targets in force-arch" 'true or false' 'force-arch: sm_75'
bad "nothing to force" 'no targets are named' 'force-arch: true'

# The reader lists its keys when it meets a wrong one.
schema=$ROOT/matrices/archproof.schema.json
for row in '.|?: 1' '."$defs".config|config: {a: {?: 1}}' '."$defs".item|exclude: {?: 1}' \
    '."$defs".expectation|expect: {?: 1}'; do
    text=${row#*|} && yaml "${text/\?/zz}"
    is "the schema has the reader's keys at ${row%%|*}" "$(jq -r "${row%%|*} | .properties | keys[]" "$schema" | xargs)" \
        "$(archproof list p 2>&1 | sed 's/.*keys here: //; s/[,)]//g' | xargs -n 1 | sort | xargs)"
done
mapfile -t outcomes < <(jq -r '."$defs".expectation.properties.outcome.enum[] | "- {outcome: \(.)}"' "$schema")
yaml expect: "${outcomes[@]}"
is "and its outcomes are the reader's" "$(summary count p) ${#outcomes[@]}" "1 9"

rm p/archproof.yaml
cat >p/base.json <<'EOF'
{"version": 4, "configurePresets": [{"name": "base", "hidden": true, "binaryDir": "${sourceDir}/out/${presetName}",
  "environment": {"V": "of-preset"}}]}
EOF
cat >p/CMakePresets.json <<EOF
{"version": 4, "include": ["base.json"], "configurePresets": [
  {"name": "rel", "inherits": "base", "cacheVariables": {"A": "rel"}},
  {"name": "far", "inherits": "rel", "binaryDir": "$PWD/far"},
  {"name": "multi", "inherits": "rel", "generator": "Ninja Multi-Config"}],
 "buildPresets": [{"name": "loud", "configurePreset": "multi", "environment": {"V": "of-build"}}]}
EOF
echo '{"version": 3, "configurePresets": [{"name": "mine", "inherits": "rel", "cacheVariables": {"A": "mine"}}]}' \
    >p/CMakeUserPresets.json
git -C p init -q && echo CMakeUserPresets.json >p/.gitignore
has "unused presets are named" "$(archproof build p -o none.jsonl 2>/dev/null)" "has some: rel, far, multi, mine."
is "presets complete" "$(completed --preset m)" "mine multi"
refuses "a mistyped preset" 2 'the nearest is `rel`' archproof build p --preset rell -o bad.jsonl
for row in 'rel|out/rel|rel of-preset' 'mine|out/mine|mine of-preset' 'far|build|rel of-preset' \
    'loud|out/multi|rel of-build'; do
    IFS='|' read -r name folder told <<<"$row"
    archproof build p --preset "$name" -o "$name.jsonl" &>/dev/null
    is "preset $name builds, and has tests" "$(cells "$name.jsonl" '.config + .kernel' | xargs)" "$name(build) $name(test)"
    has "in its folder" "$(made told)" "/p/$folder/told"
    is "with its settings" "$(<"$(made told)")" "$told"
done
ok "nothing is built outside the copy" test ! -e far -a ! -e p/out

launcher t/check.c
write t/CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.21)
project(t C)
add_executable(check check.c)
target_link_libraries(check ${CMAKE_DL_LIBS})
enable_testing()
add_test(NAME good COMMAND check)
add_test(NAME bad COMMAND check 1)
EOF
write t/CMakePresets.json <<'EOF'
{"version": 3, "configurePresets": [{"name": "multi", "generator": "Ninja Multi-Config"}],
 "buildPresets": [{"name": "release", "configurePreset": "multi", "configuration": "Release"}],
 "testPresets": [{"name": "quick", "configurePreset": "multi", "filter": {"exclude": {"name": "bad"}}}]}
EOF
run standin archproof run t --preset multi --arch sm_90 --force-arch -o r.jsonl
is "a test preset runs on what the build preset built" \
    "$(cells r.jsonl 'select(.kind == "test") | "\(.kernel) \(.config) \(.outcome) \(.forced_arch)"')" \
    "(test) good multi passed true"
write t/CMakePresets.json <<'EOF'
{"version": 3, "configurePresets": [{"name": "multi", "generator": "Ninja Multi-Config"}],
 "buildPresets": [{"name": "debug", "configurePreset": "multi", "configuration": "Debug"}],
 "testPresets": [{"name": "ship", "configurePreset": "multi", "configuration": "Release"}]}
EOF
echo 'add_test(NAME optimised COMMAND check CONFIGURATIONS Release)' >>t/CMakeLists.txt
run standin archproof run t --preset ship -o r.jsonl
has "and the build makes what a test preset names" "$(cells r.jsonl .kernel)" "(test) optimised"
write t/CMakePresets.json <<'EOF'
{"version": 3, "configurePresets": [{"name": "one", "generator": "Ninja"}],
 "buildPresets": [{"name": "debug", "configurePreset": "one", "configuration": "Debug"}],
 "testPresets": [{"name": "quick", "configurePreset": "one", "configuration": "Release", "filter": {"exclude": {"name": "bad"}}}]}
EOF
run standin archproof run t --preset one -o r.jsonl
exits "with one configuration, that field parts no presets" 0

printf 'cmake: |\n  -DA=1  # it'"'"'s needed \\\n  -DCMAKE_VERBOSE_MAKEFILE=ON "-DB=a #b" "-DCMAKE_C_FLAGS=-DB=1"\n' >t/archproof.yaml
run archproof build t -o r.jsonl
has "a comment in cmake hides neither the next line nor the build" "$(<"$(cells r.jsonl 'select(.kind == "build") | .log')")" "-DB=1"
lacks "a project has no compile command to list" "$(archproof list t --commands 2>&1)" nvcc

mkdir m && echo '__global__ void k(int *p) { *p = 1; }' >m/k.cu && echo '-gencode arch=compute_35,code=sm_35' >m/flags
cat >m/Makefile <<'EOF'
all:
	NVCC_APPEND_FLAGS=-arch=sm_37 nvcc --options-file flags -c k.cu -o forced.o
	nvcc -arch compute_35 -ptx k.cu -o forced.ptx
	nvcc -arch=sm_35 -dlto -dc k.cu -o lto.o
EOF
refuses "-D with no CMake" 2 "has no CMakeLists.txt" archproof list m -DA=1
run archproof build m --arch sm_75 --force-arch -o forced.jsonl
exits "--force-arch replaces a list that no longer builds" 0
has "the report says so" "$out" "not what the project ships"
is "as does each cell" "$(cells forced.jsonl .forced_arch | uniq)" true
is "the object has that cubin alone" "$(grep -aoE -- '-arch sm_[0-9]+' "$(made forced.o)" | sort -u)" "-arch sm_75"
is "and the PTX that target" "$(grep '^\.target' "$(made forced.ptx)")" ".target sm_75"
finish
