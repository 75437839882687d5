#!/bin/bash
# Runs as other GPUs go side by side, each in its own copy, and a failure among others is confirmed alone.
# tests/shim/acts.c says what the letters do.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/own-build.sh"

gcc -DPROGRAM "$ROOT/tests/shim/acts.c" "$BUILD/standin/libcuda.so.1" -o act
mkdir bin marks app tmp && mv act bin
export PATH=$PWD/bin:$PATH MARKS=$PWD/marks TMPDIR=$PWD/tmp
# `mark NAME` counts a call. `meet` waits until each of the three runs has called it.
printf '#!/bin/sh\nmktemp -d "$MARKS/$1.XXXXXX" >/dev/null\n' >bin/mark
printf '#!/bin/sh\nmark met\nuntil [ $(ls "$MARKS" | grep -c ^met) -ge 3 ]; do sleep 0.02; done\n' >bin/meet
chmod +x bin/*
marked() { find marks -name "$1.*" | wc -l; }
build=true
try() {
    rm -rf marks/*
    run standin archproof run app -j3 --as T4,4090 -o r.jsonl --test-timeout 60 --build "$build" --test "$@"
}
# verdicts [TEST]: natively, as a T4 and as an RTX 4090.
verdicts() { for as in null 7.5 8.9; do of "(test)${1:+ $1}" "select(.gpu and \"\\(.as)\" == \"$as\") | .outcome"; done | xargs; }
leftovers() { find tmp "$XDG_CACHE_HOME" -name 'archproof-*' -o -name '*.hidden' -o -name copy | sed 's|.*/||' | xargs; }

echo 'int seven(void) { return 7; }' >app/lib.c
cat >app/main.cpp <<'EOF'
#include <fstream>
#include <unistd.h>
extern "C" int seven();
// The optimiser cuts this path into pieces.
int main(int, char **argv) { std::ofstream(std::string(DATA) + "/out", std::ios::app) << argv[1] << seven() << "\n"; }
EOF
kernel k >app/k.cu
build='nvcc -fatbin -arch=sm_75 -lineinfo -Xfatbin -compress=false "$PWD/k.cu" --keep && grep -q "$PWD" k.fatbin &&
    md5sum k.fatbin k*.cubin >sums && gcc -shared lib.c -o lib7.so && g++ -O2 main.cpp "-DDATA=\"$PWD\"" -L. -l7 "-Wl,-rpath,$PWD" -o main &&
    ln -s "$PWD/out" link && echo "$PWD/main \$1" >script && chmod a-w main && touch -d 2001-02-03 script'
try 'md5sum -c sums && act w && ./main $$ && sh script $$ && echo $$ >"$TMPDIR/mine" && meet && date -r script +%F | grep 2001-02-03 &&
    [ "$(xargs <link) $(cat "$TMPDIR/mine")" = "$$7 $$7 $$" ] && mark run'
is "runs go together, and programs, scripts and links lead each to its own files" "$status $(verdicts) $(marked run)" "0 passed passed passed 3"
lacks "and device code stays as it is" "$err" "one at a time"
is "and the copies go" "$(leftovers)" copy
build='nvcc -shared -Xcompiler -fPIC -arch=sm_75 -lineinfo "$PWD/k.cu" -o libk.so'
try 'act w && meet && mark run'
is "assembling code with line tables is no use of the first folder" "$(verdicts) $(marked run)" "passed passed passed 3"
lacks "so the runs stay together" "$err" "one at a time"
rm app/k.cu

build='pwd | base64 >where'
try 'act w; cd "$(base64 -d where)" || exit 0; test ! -e out && touch out && mark run'
is "a run that reaches for the first folder is not believed, even if it passes" "$status $(verdicts) $(marked run)" "0 passed passed passed 3"
has "and the reason is told" "$err" "one at a time, since the tests go to the folder where the project was built"

build=true
try 'act l; echo $? >"$MARKS/result"; [ -e "$MARKS/alone" ] || meet; touch "$MARKS/alone"; act w; exit "$(cat "$MARKS/result")"'
is "nor are runs that write one file outside their copies" "$status $(verdicts)" "1 passed wrong passed"
has "which is named" "$err" "more than one writes to $(realpath marks)/"

try 'act w; mkdir "$MARKS/port"; taken=$?; meet; [ $taken = 0 ] && sleep 0.2 && rmdir "$MARKS/port"'
is "what fails among others and passes alone is a pass" "$status $(verdicts)" "0 passed passed passed"
has "and that is told" "$err" "did not recur alone"
lacks "but not as a failure" "$err" "unexpected"

try 'mark run; act wl'
is "archproof's own refusal needs no second run" "$(verdicts) $(marked run)" "passed wrong passed 3"
try 'mark run; act l0'
is "a test is still held against its native run" "$(verdicts) $(marked run)" "passed wrong passed 3"
try 'mark run; [ "$LD_AUDIT" ] || act w; meet; [ $(ls "$MARKS" | grep -c ^met) = 3 ] || act w'
is "a test that left its work to another run is tried alone" "$(verdicts) $(marked run)" "passed passed passed 5"
slow='mark run; act wl || exit; [ -z "$LD_AUDIT" -o "$QUICK" ] || sleep 999'
try "$slow" --fail-fast
is "--fail-fast waits for no run that hangs" "$status $(verdicts)" "1 passed wrong"
QUICK=1 try "$slow" --fail-fast --resume
is "and --resume runs only the rest" "$(verdicts) $(marked run)" "passed wrong passed 1"

printf '#!/bin/sh\nmark "$1"; echo "$1"; act "$2"\n' >bin/one && chmod +x bin/one
printf 'add_test([[a+b]] one bad lw1)\nadd_test(good one good w)\n' >app/CTestTestfile.cmake
try 'ctest --output-junit "$ARCHPROOF_JUNIT"'
is "of CTest's tests, only one that failed runs again" "$(verdicts a+b) $(verdicts good) $(marked bad) $(marked good)" \
    "wrong wrong wrong passed passed passed 6 3"
has "and the log is of them all" "$(<"$(of '(test)' 'select(.as == "7.5") | .log')")" "out of 2"
printf 'add_test(first one good w)\nadd_test(silent sh -c "act w1")\n' >app/CTestTestfile.cmake
try 'ctest --output-junit "$ARCHPROOF_JUNIT"'
is "a failure with no words could be for want of the others, so they run too" "$(verdicts silent) $(marked good)" "wrong wrong wrong 6"
printf '#!/bin/sh\nmeet; [ "$(ls "$MARKS" | grep -c ^met)" = 3 ] && [ "${LD_AUDIT:+as}" = "$BUSY" ] && exit 77; act wl\n' >bin/serve
chmod +x bin/serve
printf 'add_test(good one good w)\nadd_test(port serve)\nset_tests_properties(port PROPERTIES SKIP_RETURN_CODE 77)\n' >app/CTestTestfile.cmake
BUSY=as try 'ctest --output-junit "$ARCHPROOF_JUNIT"'
is "a test that skips itself among others is tried alone" "$status $(verdicts port)" "1 passed wrong passed"
BUSY='' try 'ctest --output-junit "$ARCHPROOF_JUNIT"'
is "natively too" "$(verdicts port)" "passed wrong passed"
BUSY=as try serve --skip-status 77
is "and so is a whole command" "$(verdicts)" "passed wrong passed"
printf 'add_test(good one good w)\nadd_test(off sh -c "mark off; exit 77")\nset_tests_properties(off PROPERTIES SKIP_RETURN_CODE 77)\n' >app/CTestTestfile.cmake
try 'ctest --output-junit "$ARCHPROOF_JUNIT"'
is "but not one that every run skips" "$(marked off)" 3
cat >app/test_it.py <<'EOF'
import os, pytest
def test_good(): assert not os.system("one good w && touch sign")
@pytest.mark.parametrize("text", ["a::b/c.py"])
def test_bad(text): assert not os.system("one bad w; act l || ! { act w; test -e ${NEEDS:-.}; }")
EOF
try pytest-3
is "so with pytest" "$(verdicts) $(marked bad) $(marked good)" "passed wrong passed 4 3"
NEEDS=sign try pytest-3
is "a failure that needs the other tests is confirmed with them" "$(verdicts) $(marked bad) $(marked good)" "passed wrong passed 5 4"
cat >app/test_port.py <<'EOF'
import os, pytest
if os.system("serve") >> 8 == 77: pytest.skip(allow_module_level=True)
def test_wide(): assert not os.system("act wl")
EOF
BUSY=as try 'pytest-3 test_port.py test_it.py -k "not bad"'
is "a module that skips itself among others is tried alone" "$(verdicts test_port.test_wide)" "passed wrong passed"

rm app/test_*.py
echo 'add_test(here @/script)' >app/CTestTestfile.cmake
printf '#!/bin/sh\nact w && mkdir "${0%%/*}/once" && meet && mark run\n' >app/script && chmod +x app/script
run archproof build app --build 'sed -i "s|@|$PWD|" CTestTestfile.cmake' --test ctest --bundle bundle -o b.jsonl
rm -rf marks/*
run standin archproof run bundle -j3 --as T4,4090 --test-timeout 60 --cache other -o r.jsonl
is "a bundle's runs go together too" "$(verdicts) $(marked run)" "passed passed passed 3"

cat >big.c <<'EOF'
#include <stddef.h>
int cuMemAlloc_v2(void **, size_t);
int main(void) { void *memory; return cuMemAlloc_v2(&memory, (size_t)1 << 30) ? 77 : 0; }
EOF
gcc big.c "$BUILD/standin/libcuda.so.1" -o bin/big
try 'act w; meet; [ $(ls "$MARKS" | grep -c ^met) -gt 3 ] || export STANDIN_FREE_MIB=100; big' --skip-status 77
is "a skip for memory that the others held is tried alone" "$(verdicts)" "passed passed passed"

STANDIN_EXCLUSIVE=$PWD/lock try 'act w; mark run; mkdir "$MARKS/gpu" && sleep 0.1 && rmdir "$MARKS/gpu"'
is "a GPU in exclusive mode has one run at a time" "$(verdicts) $(marked run)" "passed passed passed 3"
has "and says so" "$err" "exclusive mode"

rm -rf marks/*
hang='act w; meet; act l && exit; [ -e "$MARKS/go" ] || sleep 999'
standin sh -c 'echo $$ >pid; exec "$@"' - "$BUILD/archproof" run app -j3 --as T4,4090 -o r.jsonl --build true --test "$hang" &>/dev/null &
for _ in {1..600}; do [[ $(marked met) == 3 ]] || sleep 0.1; done
kill -9 "$(<pid)"
wait
rm -r tmp/*
touch marks/go
run standin archproof run app -j3 --as T4,4090 -o r.jsonl --build true --test "$hang" --resume
is "a run that was killed leaves nothing in the way" "$(verdicts) $(leftovers)" "passed passed passed copy"
try "$hang" --budget 4
is "--budget keeps the runs that had ended" "$(verdicts)" "passed passed"
finish
