#!/bin/bash
# The CI scripts with real builds, as the action and the template call them.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/records.sh
. "$ROOT/tests/records.sh"
export GITHUB_STEP_SUMMARY=$SCRATCH/summary
step() { COMMAND=$1 ARGUMENTS=$2 "$ROOT/scripts/ci/github-step"; }

mkdir src
printf '// old GPUs\n#if __CUDA_ARCH__ == 750\n#error caf\xe9 <&> \x01\n#endif\n__global__ void a() {}\n' >'src/a b.cu'
echo '__global__ void c() {}' >src/c.cu
selection="'src/a b.cu' src/c.cu --toolkit 13.0 --arch 'compute_75 compute_80'"

run step build "$selection --format tap"
exits "the step exits as the run does" 1
has "the failing line is annotated" "$out" "::error file=src/a b.cu,line=3,"
has "the step summary has the table" "$(<summary)" "| src/c.cu | compiles | compiles |"
sed '/^1\.\./q' <<<"$out" >run.tap
ok "a diagnostic that is not UTF-8 gives TAP that is" iconv -f UTF-8 -t UTF-8 -o /dev/null run.tap
has "which prove reads" "$(prove --exec cat run.tap)" "Tests: 4 Failed: 1"
has "and JUnit that parses" "$(xmllint --xpath 'string(//failure)' archproof-report/junit.xml)" "<&>"
ok "the HTML report is written" grep -q '</html>' archproof-report/report.html
mv archproof-report whole

for shard in 1 2; do
    ARCHPROOF_REPORTS=shards/$shard run step build "$selection --shard $shard/2"
done
is "a shard leaves its reports to the merge" "$(ls shards/2)" results.jsonl
run step report shards
exits "the merge exits as one run does" 1
ok "and gives its table" cmp archproof-report/summary.md whole/summary.md
ok "and its JUnit" cmp archproof-report/junit.xml whole/junit.xml
rm shards/1/results.jsonl
run step report shards
exits "a missing shard is status 3" 3
has "and an error on the page" "$out" "::error title=archproof::INCOMPLETE: shard 1/2 is missing"
refuses "no results at all" 3 "has no results" step report shards/1

run step build "$selection --baseline whole/results.jsonl"
exits "a baseline makes known failures pass" 0
refuses "arguments are never evaluated" 2 'touch' step build "'\$(touch made).cu'"
ok "so nothing was made" test ! -e made
is "and a refused run leaves no old reports" "$(ls archproof-report)" ""
is "setup finds the program" "$("$ROOT/scripts/ci/setup")" "$BUILD"

# A request from `topic`, whose target has moved on since it began. Both fail in one way.
export GIT_CONFIG_GLOBAL=$SCRATCH/gitconfig GIT_CONFIG_NOSYSTEM=1
printf '[user]\nname = a\nemail = a@example.com\n[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n[uploadpack]\nallowAnySHA1InWant\nallowFilter\n' >gitconfig
add() { echo "$1" >"$1" && git add -A && git commit -qm "$1" && git rev-parse HEAD; }
git init -q part && cd part && add one >/dev/null && add two >/dev/null
git init -q ../server && cd ../server && git submodule -q add ../part part && git -C part checkout -q HEAD~
fork=$(add fork) && named=$(add named) && target=$(add target)
git checkout -qb topic "$fork" && git -C part checkout -q main && add first >/dev/null && topic=$(add second)
git checkout -qb merge main && git merge -q --no-edit topic && cd "$SCRATCH" || exit 1
checkout() { cd "$SCRATCH" && rm -rf runner && git clone -q --depth 1 --recurse-submodules --shallow-submodules -b "$@" "file://$SCRATCH/server" runner && cd runner || exit 1; }
base() { env "$@" "$ROOT/scripts/ci/base"; }
known="'.' --build 'echo \"error: old\"; false'"

checkout merge --filter=blob:none
PULL_BASE=$named PULL_HEAD=$topic run step build "$known"
exits "a pull request's known failure passes, in a shallow and partial clone with a submodule" 0
has "its base is what GitHub merged it into" "$(<archproof-report/summary.md)" "against $target"
lacks "and nothing is annotated as an error" "$out" "::error"
PULL_BASE=$named PULL_HEAD=$topic run step build ". --build 'test ! -e second'"
exits "a regression fails" 1
has "and is annotated first" "$(grep -m1 '^::' <<<"$out")" "::error title=archproof::Regression in"
PULL_BASE=$named PULL_HEAD=$topic ARCHPROOF_AGAINST=none run step build "$known"
exits "against: none judges it alone" 1
PULL_BASE=$named PULL_HEAD=$topic run step build "$known --fail-fast"
exits "as does an option that cannot be compared" 1
has "and the job says so" "$err" "without --against"
checkout topic
is "a checkout of the branch gets the commit that it left" "$(base PULL_BASE="$target" PULL_HEAD="$topic")" "$fork"
checkout topic
is "so does a merge request" "$(base CI_MERGE_REQUEST_DIFF_BASE_SHA="$fork" CI_MERGE_REQUEST_TARGET_BRANCH_SHA=)" "$fork"
is "unless its pipeline is for the merged result" "$(base CI_MERGE_REQUEST_DIFF_BASE_SHA="$fork" CI_MERGE_REQUEST_TARGET_BRANCH_SHA="$target")" "$target"
is "another checkout gets none" "$(base PULL_BASE="$fork" PULL_HEAD="$named" 2>/dev/null)$(base)" ""
refuses "a base that cannot be fetched" 3 "cannot fetch" base CI_MERGE_REQUEST_DIFF_BASE_SHA="$(tr 0-9 1-90 <<<"$fork")"
refuses "a base that is no id" 3 "no commit id" base PULL_BASE='--upload-pack=x'
cd "$SCRATCH" || exit 1

many() {
    local n name
    for ((n = 0; n < $1; n++)); do
        name=$(tr 0-9 a-j <<<"$n")
        failed "$name.cu" 13.0.88 sm_80 "$name.cu(1): error: identifier \"$name\" is undefined"
        cell "$name.cu" 13.0.88 sm_90 built "\"warning\":\"$name spills\""
    done
}
levels() { grep -oE '^::[a-z]+' <<<"$out" | uniq -c | xargs; }
many 10 | results ten.jsonl
run archproof report --format github ten.jsonl
is "GitHub shows ten annotations of a level" "$(levels)" "10 ::error 10 ::warning 1 ::notice"
lacks "so none of ten is left out" "$out" "Not annotated"
many 35 | results more.jsonl '"shard":{"index":1,"count":2}'
run archproof report --format github more.jsonl
is "of more, ten are written" "$(levels)" "10 ::error 10 ::warning 1 ::notice"
has "with a run's own problem first" "${out%%$'\n'*}" "shard 2/2 is missing"
has "the other errors are counted" "$out" "Not annotated: 26 more errors"
has "and the other warnings" "$out" "Not annotated: 25 more warnings"

is "the templates upload compiler results, and no copy of a project" \
    "$(grep -ohP '[.\w/~]*cache/archproof\K[/\w]*' "$ROOT"/integrations/{github/action,gitlab/archproof}.yml | sort -u | xargs)" "/ccache /entries"

needs_conda "actionlint"
# actionlint reads an action, and checks its inputs, only where a workflow uses it from the same repository.
git init -q repository
mkdir -p repository/.github/workflows
cp -r "$ROOT/integrations" repository/
for example in "$ROOT"/integrations/github/examples/*.yml; do
    sed 's|OWNER/archproof/\(.*\)@main|./\1|' "$example" >"repository/.github/workflows/${example##*/}"
done
run env -C repository actionlint "$ROOT"/integrations/github/examples/*.yml .github/workflows/{compile,build-then-run}.yml
exits "actionlint passes the examples and the action" 0
finish
