#!/bin/bash
# --against: what it counts as a regression, and how it reports that.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/repository.sh
. "$ROOT/tests/repository.sh"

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

git init -q ../small && cd ../small && mkdir build || exit 1
echo build/ >.gitignore && echo 'int a;' >a.c && echo "all: ; echo >$PWD/made" >Makefile && commit first
echo 'all:' >Makefile && echo 'int b = c;' >>a.c
before=$(state "$PWD")
refuses "a base that writes to the checkout" 3 "tried to change $PWD/made" archproof build . --against HEAD -o "$results"
refuses "or to what git ignores" 3 "tried to change $PWD/build/f" \
    archproof build . --build "echo >$PWD/build/f" --against HEAD -o "$results"
is "leaves it alone" "$(state "$PWD")" "$before"
# shellcheck disable=SC2016
HERE=$PWD refuses "a base that reads the working tree's edit" 3 "read $PWD/a.c from the working tree" \
    archproof build . --build 'cc -c $HERE/a.c' --against HEAD -o "$results"
echo 'build: cc -c a.c' >archproof.yml
against HEAD .
exits "a base without the matrix file gets it under either name" 1
git config filter.rot.clean 'tr a-z n-za-m' && git config filter.rot.smudge 'tr a-z n-za-m'
echo '*.h filter=rot' >.gitattributes && echo 'int kept;' >kept.h && ln -s "$PWD/a.c" link.c
git checkout -q a.c && touch -d yesterday kept.h && commit filter && echo 'int b = c;' >>a.c
against HEAD . --build 'cc -c -include kept.h link.c'
has "a base has what a filter gave, and its own file behind an absolute link" "$status $out" "1 Regression in 1 cell compared: 1 lost"

# shellcheck source=tests/standin.sh
. "$ROOT/tests/standin.sh"
printf 'build: "true"\ntest: sh suite\n' >archproof.yml
echo 'echo 1..2; echo ok 1 - a; echo not ok 2 - b; exit 1' >suite && commit tests
for case in 's/- a/- c/:3' '1i exit 1:1' '1i exit 77:1'; do
    git checkout -q suite && sed -i "${case%:*}" suite
    run standin archproof run . --against HEAD -o "$results"
    exits "beside a known failure, a test that is gone after \`${case%:*}\`" "${case#*:}"
done
finish
