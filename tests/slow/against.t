#!/bin/bash
# --against on each kind of input and clone, and what it refuses.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/repository.sh
. "$ROOT/tests/repository.sh"

echo >>app/host.c && commit second && echo >>app/host.c && commit third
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

cd "$SCRATCH" && git -C repo config uploadpack.allowFilter true && git clone -q --filter=blob:none "file://$PWD/repo" partial && cd partial || exit 1
git -C ../repo checkout -q -b other && echo >>../repo/app/host.c && git -C ../repo commit -qam other && git fetch -q
ok "a partial clone is told how to fetch files" fetches other

cd ../repo && git checkout -q main || exit 1
against other app --copy local
has "a base that has moved on is noted" "$out" "--against other..."
against other... app --copy local
has "and three dots take the commit that both share" "$out" "against other... ($(git rev-parse --short=10 main))"
git rm -q parts && sed -i 's/#include.*/#define STEP 5/' app/k.cu
against HEAD app --copy local
has "a submodule that the change removes is there for the base" "$out" "steps: registers"
git reset -q --hard && git submodule -q update --init

mkdir ../counting && cat >../counting/g++ <<END && chmod +x ../counting/g++
#!/bin/sh
case "\$*" in *k.cu*) echo >>"$SCRATCH/starts" ;; esac
exec $(command -v g++) "\$@"
END
starts() { : >../starts && archproof build app --copy local --host-cxx "$SCRATCH/counting/g++" -o "$results" "$@" >/dev/null 2>&1; wc -l <../starts; }
alone=$(starts --cache ../one)
ok "a cold build starts the compiler" test "$alone" -gt 0
is "two sides with the same code cost one build" "$(starts --cache ../two --against HEAD)" "$alone"
is "and none after a plain build" "$(starts --cache ../one --against HEAD)" 0

# shellcheck source=tests/standin.sh
. "$ROOT/tests/standin.sh"
cat >app/test <<'END'
for name in $(cat names); do
    n=$((n + 1))
    echo "$name 1 32 1" | launcher >/dev/null && echo "ok $n - $name"
done
echo "1..$n"
END
echo one two >app/names && commit tests && echo one three >app/names
PATH=$PATH:$BUILD/standin run standin archproof run app --copy local --test 'sh test' --against HEAD -o "$results"
exits "a renamed test is no regression" 0
is "and is told apart from a lost one" "$(archproof compare "$results" --format json | jq -r '.cells[] | select(.support == "removed") | .kernel')" "(test) two"
finish
