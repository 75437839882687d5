#!/bin/bash
# --against: what it counts as a regression, what it builds for the other commit, and what it leaves alone.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

export GIT_CONFIG_GLOBAL=$SCRATCH/gitconfig GIT_CONFIG_NOSYSTEM=1
printf '[user]\nname = a\nemail = a@example.com\n[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n' >gitconfig
commit() { git add -A && git commit -qm "$1"; }
state() { find "$1" -printf '%p %T@ %s\n' | sort; }
results=$SCRATCH/change.jsonl
against() { run archproof build --against "$1" -o "$results" "${@:2}"; }

git init -q parts && (cd parts && echo '#define STEP 1' >step.h && commit one && echo '#define STEP 2' >step.h && commit two)
git init -q repo && cd repo && mkdir app || exit 1
git submodule -q add ../parts parts && git -C parts checkout -q HEAD~
cat >app/k.cu <<'END'
#include "../parts/step.h"
__global__ void stays(int *x) { *x = 0; }
__global__ void steps(int *x) { *x += STEP; }
END
cat >app/Makefile <<'END'
ARCHS = 75 90
all: k.o host.o
k.o: k.cu
	nvcc -cubin -arch=sm_90 k.cu -o k.cubin
	$(if $(filter 75,$(ARCHS)),nvcc -cubin -arch=sm_75 k.cu -o k75.cubin)
host.o: host.c
	cc -c $(CURDIR)/host.c -include local/extra.h
END
echo 'int host;' >app/host.c
echo local/ >.gitignore
mkdir app/local && : >app/local/extra.h
commit first

git -C parts checkout -q main
before=$(state "$PWD")
against HEAD app --copy local
exits "a folder of a repository, with a submodule and a copied file" 0
is "leaves the user's files and repository alone" "$(state "$PWD")" "$before"
has "the report starts with the verdict" "${out%%$'\n'*}" "No regression in 3 cells compared: 0 lost, 0 gained"
has "and names both commits" "$out" "app at $(git rev-parse --short=10 HEAD) with edits, against HEAD ($(git rev-parse --short=10 HEAD))"
ok "the kernel whose code changed is listed for each GPU" grep -Eq 'sm_75 \(T4\).*steps: registers [0-9]+, spill bytes 0, shared bytes 0' <<<"$out"
lacks "and the other is not" "$out" stays
is "the results name the project" "$(archproof report "$results" --format json | jq -c '.runs[0].project')" \
    "{\"name\":\"app\",\"commit\":\"$(git rev-parse HEAD)\",\"edited\":true}"
first=$out
run archproof report "$results"
is "report shows it again" "$out" "$first"
git -C parts checkout -q HEAD~

sed -i 's/75 90/90/' app/Makefile
against main app --copy local
exits "a dropped arch is a regression" 1
for format in markdown tap junit csv json github html; do
    run archproof report "$results" --format $format
    exits "$format: the status" 1
    start=$(if [[ $format == html ]]; then grep -m1 -A3 '<header' <<<"$out"; else head -n 5 <<<"$out"; fi)
    ok "$format starts with it" grep -Eq 'Regression in|"comparison": \{"status":1' <<<"$start"
done
is "the CSV's rows are of one length" "$(archproof report "$results" --format csv |
    python3 -c 'import csv, sys; print(len({len(row) for row in csv.reader(sys.stdin)}))')" 1
run archproof compare "$results" --require 9.0
exits "compare takes the file alone, with its own options" 0
git checkout -q app

echo 'int bad = nothing;' >>app/host.c
against HEAD app --copy local
exits "a new failure is a regression" 1
commit broken
against HEAD app --copy local
exits "a failure that both have is none" 0
has "and is listed" "$out" "Fails on both sides"
is "JUnit has no failure either" "$(archproof report "$results" --format junit | grep -c '<failure\|<error')" 0
echo 'int worse = missing;' >>app/host.c
against HEAD app --copy local
exits "a further error is one" 1
git checkout -q HEAD~ app/host.c
against HEAD app --copy local
exits "a fix is none" 0
has "and is a gain" "$out" "Support gained"
commit fixed
run archproof run app --copy local --as T4 --against HEAD -o "$results"
exits "a GPU with no verdict is no pass" 3
run archproof run app --copy local --as T4 --against HEAD -o "$results" --resume
is "a resumed run holds its base once" "$(grep -c '^{"type":"base","record":{"type":"run"' "$results")" 1

mkdir ../outside && echo '#define OUTSIDE' >../outside/outside.h
echo '__global__ void fresh() {}' >new.cu
git -C parts checkout -q main
against HEAD "$PWD/app/k.cu" new.cu --arch sm_90 -- -I../outside -include outside.h "-I$PWD/app/local" -include extra.h
exits "files, of which one is new, with paths outside and ignored" 0
has "each side has its own" "$out" "steps: registers"
git -C parts checkout -q HEAD~
printf 'sources: ["*.cu", app/k.cu]\narch: [sm_75, sm_90]\n' >ci.yaml
commit matrix
git mv new.cu moved.cu
against HEAD ci.yaml
exits "a renamed file is no regression" 0
has "and is listed" "$out" "Removed or renamed"
sed -i 's/sm_75, //' ci.yaml
against HEAD ci.yaml
exits "each side reads its own matrix file" 1
git reset -q --hard

build() { archproof build "$@" -o "$results"; }
printf 'sources: [%s]\n' "$PWD/new.cu" >../absolute.yaml
echo "[{\"directory\": \"$PWD\", \"file\": \"new.cu\", \"command\": \"nvcc -c new.cu\"}]" >../compile_commands.json
refuses "the working tree on both sides" 2 "on both sides" build ../absolute.yaml --against HEAD
refuses "a compile database" 2 "name the project's folder" build -p ../compile_commands.json --against HEAD
refuses "the corpus" 2 "code of yours" build --against HEAD
refuses "a folder outside git" 2 "needs a git repository" build ../outside --build true --against HEAD
refuses "only new files" 2 "nothing to compare with" build new.cu --against HEAD~
refuses "an unknown revision" 2 "no such commit" build app --against nowhere
refuses "an option for a revision" 2 "no such commit" build app --against=--all
refuses "shards" 2 "--shard" build app --against HEAD --shard 1/2
refuses "--fail-fast" 2 "--fail-fast" build app --against HEAD --fail-fast

git branch -q old HEAD~2 && git tag -a v1 -m v1 HEAD~3 && git -C parts checkout -q main && commit later
git clone -q --depth 1 --recurse-submodules --shallow-submodules "file://$PWD" ../shallow && cd ../shallow || exit 1
# fetches REF: each refusal gives a command, and after those it works.
fetches() {
    local refusals=0
    while against "$1" app --build true && ((status == 3 && refusals++ < 2)); do eval "${err##*run: }" 2>/dev/null; done
    ((refusals > 0)) && contains "$out" "against $1"
}
for ref in HEAD~1 old v1 "$(git -C ../repo rev-parse HEAD~2)"; do
    ok "a shallow clone is told how to fetch $ref" fetches "$ref"
done
finish
