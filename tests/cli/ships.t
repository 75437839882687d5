#!/bin/bash
# A project's run inspects the files that it built, and `--by gpu` and `compare` judge where those load.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/own-build.sh"
. "$ROOT/tests/light.sh"

cc="nvcc ${LIGHT[*]} -Xcompiler -fPIC -c"
T4="-gencode arch=compute_75,code=sm_75" A100="-gencode arch=compute_80,code=sm_80"
# build RESULTS COMMAND [OPTION...]
build() { run archproof build app -o "$1" --build "$2" "${@:3}"; }
shipped() { cells "$1" '.shipped // [] | .[].path' | xargs; }
row() { archproof report "$1" --by gpu | grep -F " $2" | head -n 1 | sed -E 's/.*[0-9]\.[0-9] +//'; }
kernel one | write app/one.cu
kernel two | write app/two.cu

build objects.jsonl "$cc $T4 $A100 one.cu && $cc $A100 two.cu"
is "objects count where nothing was linked" "$status $(shipped objects.jsonl)" "0 one.o two.o"
is "a file with no code for a GPU does not load" "$(row objects.jsonl T4,)" "1 compiles, 1 does not load (driver 580+)"
run archproof report objects.jsonl --by gpu
has "and is named" "$out" "Files that lack code for 7.5: two.o."

kernel theirs >theirs.cu
$cc -arch=sm_90 theirs.cu && ar rc libtheirs.a theirs.o && cp libtheirs.a app/libvendored.a
both="$cc $T4 $A100 one.cu && $cc $A100 two.cu && ar rc libboth.a one.o two.o"
build v1.jsonl "$both && mkdir dist && cp libboth.a '$PWD/libtheirs.a' dist && rm one.o"
is "a library stands for its objects and copies, and others' files do not count" "$(shipped v1.jsonl)" libboth.a
is "it may load in part" "$(row v1.jsonl T4,)" "loads in part (driver 580+)"
is "or whole" "$(row v1.jsonl A100,)" "compiles (driver 580+)"

build hole.jsonl "$cc $A100 one.cu && $cc $T4 $A100 two.cu && ar rc libboth.a one.o two.o"
run archproof compare v1.jsonl hole.jsonl
exits "a file that loads in part can still lose more" 1

build dropped.jsonl "$cc $A100 one.cu && $cc $A100 two.cu && ar rc libboth.a one.o two.o"
run archproof compare v1.jsonl dropped.jsonl
has "a dropped arch is a lost GPU" "$status $(tail -n 1 <<<"$out")" "in the shipped files, GPUs lost: 7.5 (Turing)"
run archproof compare v1.jsonl dropped.jsonl --format json
is "in JSON too" "$status $(jq -c '.shipped[].changes[] | [.change, .file, .gpus]' <<<"$out")" '1 ["gpu-lost","libboth.a",["7.5"]]'
run archproof compare v1.jsonl dropped.jsonl --format tap
has "and in TAP" "$(grep '^not ok' <<<"$out")" "libboth.a: GPU lost on 7.5"
run archproof compare v1.jsonl dropped.jsonl --require A100
exits "unless it is not required" 0

echo 'config: {first: {}}' >app/archproof.yaml
build configured.jsonl "$both" && rm app/archproof.yaml
run archproof compare v1.jsonl configured.jsonl
has "a project's first configuration stands in for its build" "$status $(grep -o 'config first stands in' <<<"$out")" "0 config"

mv app/two.cu app/moved.cu
build moved.jsonl "${both//two/moved}"
run archproof compare v1.jsonl moved.jsonl
has "a moved source is no change" "$status $out" "0 No regression in 4 cells compared: 0 lost, 0 gained"
echo '__global__ void two(int *x) {}' >app/moved.cu
build emptied.jsonl "${both//two/moved}"
run archproof compare v1.jsonl emptied.jsonl
has "but its kernels are followed" "$status $out" "is now empty"
rm app/moved.cu
build fewer.jsonl "$cc $T4 $A100 one.cu"
run archproof compare objects.jsonl fewer.jsonl
exits "a source may go" 0
kernel two >app/two.cu

bare="nvcc ${LIGHT[*]}"
build bare.jsonl "$bare -cubin $T4 one.cu -o a.cubin && $bare -cubin $A100 one.cu -o b.cubin"
is "the bare images of one source count as one" "$(row bare.jsonl T4,), $(row bare.jsonl A100,)" \
    "compiles (driver 580+), compiles (driver 580+)"
build named-bare.jsonl "$bare -cubin $T4 one.cu -o a.cubin && $bare -cubin $A100 one.cu -o b.cubin && cp b.cubin c.cubin" --ships '*.cubin'
is "also if they are named, or copied" "$(row named-bare.jsonl T4,)" "compiles (driver 580+)"
build kinds.jsonl "$bare -fatbin $T4 $A100 one.cu -o a.fatbin && $bare -fatbin $A100 one.cu -o b.fatbin"
is "but not two for one target" "$(row kinds.jsonl T4,)" "1 compiles, 1 does not load (driver 580+)"
build away.jsonl "$cc --keep $T4 one.cu && $bare -cubin $A100 two.cu && $bare -ptx $A100 one.cu -o a.ptx &&
    mkdir dist && mv two.cubin dist && echo >>a.ptx"
is "they count when moved or edited, unlike what --keep leaves" "$(shipped away.jsonl)" "a.ptx dist/two.cubin one.o"
build again.jsonl "$cc $A100 one.cu && ar rc liba.a one.o && $cc $T4 $A100 one.cu && ar rc libb.a one.o &&
    $bare -ptx -arch=compute_75 one.cu"
is "a later call for the same source and output hides no library" "$(shipped again.jsonl)" "liba.a libb.a one.ptx"
is "and gives no second cell" "$(cells again.jsonl 'select(.kind == "source") | .target + .flags' | xargs)" "compute_75 sm_75 sm_80"
build hidden.jsonl "$cc $T4 -Dvoid=, one.cu; $bare -ptx -arch=compute_75 one.cu"
is "nor does another kind of call hide a failure" "$(cells hidden.jsonl 'select(.target == "sm_75") | .outcome')" build-failed
build variants.jsonl "$bare -cubin $T4 one.cu -o b75.cubin && $bare -cubin $A100 one.cu -o b80.cubin &&
    $bare -cubin $A100 -Done=other one.cu -o a80.cubin"
has "images go with those of the same flags" "$(archproof report variants.jsonl --by gpu)" "lack code for 7.5: a80.cubin."
ptx="$bare -ptx -arch=compute_75 one.cu"
build assembled.jsonl "$ptx && nvcc -cubin -arch=sm_80 one.ptx && rm one.ptx"
is "a cubin that a later step assembles counts in place of its PTX" \
    "$(shipped assembled.jsonl): $(row assembled.jsonl T4,), $(row assembled.jsonl A100,), $(row assembled.jsonl H100,)" \
    "one.cubin: does not load, compiles (driver 580+), does not load"
build step.jsonl "$ptx && nvcc -fatbin $T4 one.ptx"
has "and PTX that stays beside it is in doubt" "$out" "Not judged: some code in one.ptx"
build linked.jsonl "$bare -dc -arch=sm_75 one.cu && nvcc -arch=sm_80 -dlink -cubin one.o"
is "a device link's image stands for its objects" "$(shipped linked.jsonl): $(row linked.jsonl T4,)" "a_dlink.cubin: does not load"
echo 'void go() { one<<<1, 1>>>(0); }' | cat app/one.cu app/two.cu - >app/both.cu
build unused.jsonl "nvcc -dc -arch=sm_75 both.cu && nvcc -arch=sm_75 -dlink -cubin both.o"
is "also if the link drops a kernel" "$(shipped unused.jsonl)" a_dlink.cubin
rm app/both.cu
build modules.jsonl "$bare -dc $T4 $A100 one.cu two.cu && nvcc -arch=sm_75 -dlink -cubin one.o -o a.cubin &&
    nvcc -arch=sm_80 -dlink -cubin one.o two.o -o b.cubin"
is "images of different sources stay apart" "$(shipped modules.jsonl)" "a.cubin b.cubin"
build by-products.jsonl "$bare -dc -Xcompiler -fPIC -arch=sm_75 one.cu && nvcc --keep -arch=sm_75 -shared one.o -o libone.so"
is "and those beside a library with their code do not count" "$(shipped by-products.jsonl)" libone.so
build listing.jsonl "$cc $A100 one.cu && rm one.o && $ptx"
is "PTX does not answer for an object of its source" "$(row listing.jsonl T4,)" "1 compiles, 1 does not load (JIT, driver 580+)"
build folder.jsonl "mkdir o && $cc $A100 one.cu -odir o && $bare -ptx -arch=compute_80 two.cu -o - >printed.ptx"
is "output counts in another folder, or printed" "$status $(shipped folder.jsonl)" "0 o/one.o printed.ptx"
build probe.jsonl "$bare -ptx -Dvoid=, two.cu -o -; $bare -ptx two.cu -o - >/dev/null; $cc $A100 one.cu"
is "but not if that fails, or is thrown away" "$status $(shipped probe.jsonl)" "0 one.o"
build loop.jsonl "for a in 75 80; do $bare -cubin -arch=sm_\$a one.cu -o t.cubin && bin2c t.cubin >>one.h; done"
is "an image that the next wrote over still counts" "$(row loop.jsonl T4,)" "compiles (driver 580+)"
build twice.jsonl "for a in 75 80; do $bare -shared -Xcompiler -fPIC -arch=sm_\$a one.cu -o libone.so; done"
is "unlike a library" "$(shipped twice.jsonl)" libone.so
embed="$bare -fatbin $A100 two.cu -o z.fatbin && bin2c z.fatbin >two.c && gcc -shared two.c -o libtwo.so"
build embedded.jsonl "$embed"
is "a fatbin counts beside the library that has it as data" "$(shipped embedded.jsonl)" "libtwo.so z.fatbin"
build gone.jsonl "$embed && rm z.fatbin"
is "and its source does if it is gone" "$(shipped gone.jsonl)" "libtwo.so two.cu"
has "each doubt has its own reason" "$out" "some code in two.cu (an nvcc call's output was not found"
for way in "$cc $A100 two.cu && ar rcT libthin.a two.o" "$bare --cuda $A100 two.cu" \
    "$cc -Xcompiler -flto $A100 two.cu && g++ -shared -flto two.o -o libtwo.so" \
    "$bare -cubin $A100 two.cu && bin2c two.cubin >two.h && rm two.cubin"; do
    build untraced.jsonl "$cc $T4 $A100 one.cu && ar rc libone.a one.o && $way"
    is "code that cannot be followed still counts" "$(shipped untraced.jsonl): $(row untraced.jsonl T4,)" \
        "libone.a two.cu: 1 compiles, 1 does not load (driver 580+)"
done
has "and that is said" "$out" "Not judged: some code in two.cu"
build none.jsonl "$cc $T4 $A100 one.cu -o '$PWD/elsewhere.o'"
run archproof report none.jsonl --by gpu
has "files that are not found are not judged" "$out" "Not judged: some code in one.cu"
is "and their sources stand in" "$(shipped none.jsonl)" one.cu

jq -c 'del(.shipped) | if .type == "run" then .format = 2 else . end' v1.jsonl >format-2.jsonl
run archproof compare format-2.jsonl v1.jsonl
has "earlier results say what was not judged" "$status $out" "Not judged: where the old run's programs and libraries load"
exits "and pass" 0
refuses "but keep no promise of a driver" 2 "do not both record" archproof compare format-2.jsonl v1.jsonl --driver 580
run archproof compare format-2.jsonl dropped.jsonl
exits "their sources stand in" 1
sed 's/"targets":\["sm_80"\]/"targets":["sm_x"]/' v1.jsonl >bad.jsonl
refuses "a damaged record" 2 "a shipped file's target cannot be \`sm_x\`" archproof report bad.jsonl

build named.jsonl "$both && ar rc libone.a one.o" --ships 'libo*.a'
is "a project can name what it ships" "$(shipped named.jsonl): $(row named.jsonl T4,)" "libone.a: compiles (driver 580+)"
refuses "but not in the checkout" 2 "the build is in a copy" archproof list app --build true --ships "$PWD/app/libvendored.a"
build typo.jsonl "$both" --ships 'lib*.so'
exits "a glob that matches nothing fails the build" 1
has "and the error offers what there is" "$out" "has \`lib*.so\`, which matches no binary or package; the build made libboth.a"
host="$both && gcc -c -xc /dev/null -o host.o && ar rc libone.a host.o"
build empty.jsonl "$host" --ships libone.a
exits "so do files that have none of its code" 1
has "which it says" "$out" "Link them into those files"
build pair.jsonl "$both && ar rc libone.a one.o" --ships 'lib*.a'
build half.jsonl "$host" --ships 'lib*.a'
run archproof compare pair.jsonl half.jsonl
exits "one of several may not lose all its code either" 1

build single.jsonl "$bare -ptx -arch=sm_80 one.cu" --arch 'sm_75 sm_90' --force-arch
has "calls that make one arch cannot be forced to two" "$out" "Give --arch one arch in each run"
build forced.jsonl "$both" --arch 'sm_75 sm_80' --force-arch
run archproof report forced.jsonl --by gpu --format json
is "a forced run supports no GPU" "$(jq -c .gpus <<<"$out")" "[]"
run archproof compare v1.jsonl forced.jsonl
exits "and passes no gate" 3
refuses "nor is it published" 2 "does not ship" archproof report forced.jsonl --update README.md

printf 'all:\n\t%s\n' "$both" >app/Makefile
git -C app init -q && git -C app add . && git -C app -c user.name=a -c user.email=a@example.com commit -qm one
sed -i "s/$T4//" app/Makefile
run archproof build app --against HEAD -o against.jsonl
has "--against sees a dropped arch" "$status $out" "GPU lost"
exits "as a regression" 1
run archproof build app -o resumed.jsonl
git -C app -c user.name=a -c user.email=a@example.com commit -qam two
run archproof build app -o resumed.jsonl --resume
has "a resumed run is of the commit that it ended on" "$(archproof report resumed.jsonl --format html)" \
    "app at $(git -C app rev-parse --short=10 HEAD): "

if with_conda "CUDA 12.9"; then
    build old.jsonl "${both//"${LIGHT[*]}"/}" --toolkit "$(nvcc_of 12.9)"
    run archproof compare old.jsonl v1.jsonl --require A100
    has "a newer toolkit needs a newer driver" "$status $out" "oldest driver 525 -> 580"
    exits "which is a regression" 1
    run archproof compare old.jsonl v1.jsonl --driver 580
    exits "unless only that one is promised" 0
    run archproof compare v1.jsonl old.jsonl
    exits "an older one costs nothing" 0
    run archproof compare old.jsonl v1.jsonl --across toolkit --base 12.9
    exits "--across agrees" 1
    cat old.jsonl v1.jsonl >two.jsonl
    run archproof compare two.jsonl old.jsonl
    exits "a toolkit that is only gone is lost" 1
    build broken.jsonl false
    run archproof compare old.jsonl broken.jsonl
    exits "and so is a build that fails under the new one" 1
fi
finish
