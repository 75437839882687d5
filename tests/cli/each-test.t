#!/bin/bash
# A verdict for each test, under the real CTest, pytest and GoogleTest, on the stand-in driver.
# tests/shim/acts.c says what the letters do.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/own-build.sh"

kernel foreign >foreign.cu
nvcc -cubin -arch=sm_75 foreign.cu && nvcc -fatbin -gencode arch=compute_80,code=compute_80 foreign.cu -o ampere.fatbin
export FOREIGN=$PWD/foreign.cubin AMPERE=$PWD/ampere.fatbin
gcc -DPROGRAM "$ROOT/tests/shim/acts.c" "$BUILD/standin/libcuda.so.1" -o act
gcc -shared -fPIC "$ROOT/tests/shim/acts.c" "$BUILD/standin/libcuda.so.1" -o libacts.so

try() { run standin archproof run -o r.jsonl --as T4 --test "$@"; }
# tests AS: each test's outcome or its reason for having none, with a * if it shares evidence. The command's is `all`.
tests() {
    cells r.jsonl "select(\"\\(.as)\" == \"$1\" and .gpu) | \"\\(.kernel[7:] | sub(\"^$\"; \"all\") | sub(\".*[.]\"; \"\") |
        ltrimstr(\"test_\"))=\\(.reason_code // .outcome)\\(if .warning // \"\" | test(\"told apart\") then \"*\" else \"\" end)\"" | xargs -d '\n'
}

# NAME:ACTS for every runner. Only `Ff` fails natively, since its cubin is no H100's.
rows=(doubt:wFf fallback:lw idle:0 ignored:l0 large:l noimage:Aa0 plain:w unused:Aw)
wanted='all=wrong doubt=failed-in-doubt fallback=passed idle=no-launch ignored=wrong large=wrong noimage=no-load plain=passed unused=passed'
native='all=wrong doubt=wrong fallback=passed idle=no-launch ignored=passed large=passed noimage=passed plain=passed unused=passed'

ctest='ctest --output-junit "$ARCHPROOF_JUNIT"'
for row in "${rows[@]}"; do echo "add_test(${row%:*} $PWD/act ${row#*:})"; done | write c/CTestTestfile.cmake
try "cd c && $ctest"
is 'CTest: as a T4' "$status $(tests 7.5)" "1 $wanted"
is 'and natively' "$(tests null)" "$native"
is 'a test has its own kernels and its own cause' "$(of '(test) noimage' '"\(.launched) \(.cause)"' | xargs -d '\n') $(of '(test) large' 'select(.as) | .cause')" \
    '["ampere"] null null no-image resource-limit'
has "CTest's log is left as it was" "$(<c/Testing/Temporary/LastTest.log)" 'Test: noimage'
try "$ctest --test-dir c -j4"
is 'side by side, from another folder' "$(tests 7.5)" "$wanted"

mkdir -p ways/{one,two}
printf '#!/bin/sh\n%s "$(cat acts)"\n' "$PWD/act" >ways/script
printf '#!/bin/sh\nexec %s "$(cat acts)"\n' "$PWD/act" >ways/exec
chmod +x ways/{script,exec} && echo w >ways/one/acts && echo lw1 >ways/two/acts
write ways/CTestTestfile.cmake <<EOF
add_test(env_idle $PWD/act)
add_test(env_plain $PWD/act)
set_tests_properties(env_idle PROPERTIES ENVIRONMENT ACTS=0Aw)
set_tests_properties(env_plain PROPERTIES ENVIRONMENT ACTS=l0)
add_test(folder_one $PWD/ways/script)
add_test(folder_two $PWD/ways/script)
set_tests_properties(folder_one PROPERTIES WORKING_DIRECTORY $PWD/ways/one)
set_tests_properties(folder_two PROPERTIES WORKING_DIRECTORY $PWD/ways/two)
add_test(through_env /usr/bin/env ACTS=x $PWD/act)
add_test(through_shell /bin/bash -c "$PWD/act Aa0")
add_test(twin_a $PWD/act ww)
add_test(twin_b $PWD/act ww)
add_test(crash $PWD/act lk)
if(CTEST_CONFIGURATION_TYPE STREQUAL Release)
  add_test(release $PWD/act l0)
endif()
EOF
try "cd ways && $ctest -j3 -C Release"
is 'tests that differ in settings, folder or wrapper' "$(tests 7.5)" 'all=wrong* crash=wrong env_idle=passed env_plain=wrong '\
'folder_one=passed folder_two=wrong release=wrong through_env=crashed through_shell=no-load twin_a=passed* twin_b=passed*'
has 'the trace outlives a crash' "$(of '(test) crash' 'select(.as) | .diagnostic')" 'over the limit of T4'
printf 'add_test(hidden ../exec)\nadd_test(idle /bin/true)\nadd_test(large %s l)\n' "$PWD/act" >ways/one/CTestTestfile.cmake
try "cd ways/one && $ctest"
is 'a script that becomes another program shares with the tests that have no records' "$(tests 7.5)" \
    'all=wrong* hidden=passed* idle=passed* large=wrong'

write py/conftest.py <<EOF
import ctypes, pytest
@pytest.fixture(scope="session")
def act():
    return lambda acts: ctypes.CDLL("$PWD/libacts.so").act(acts.encode())
EOF
for row in "${rows[@]}"; do echo "def test_${row%:*}(act): assert not act('${row#*:}')"; done | write py/deep/test_rows.py
pytest='pytest-3 -q --junitxml "$ARCHPROOF_JUNIT"'
try "cd py && $pytest deep"
is 'pytest' "$status $(tests 7.5) $(tests null)" "1 $wanted $native"
try "cd py && $pytest -n 2 --junit-prefix top deep"
is 'with xdist and a prefix' "$(tests 7.5)" "$wanted"
write py/test_shared.py <<EOF
import pytest, subprocess
@pytest.fixture(scope="module")
def warm(act): act("wA")
@pytest.fixture(scope="module")
def foreign(act): act("F")
def test_a_setup(warm): pass
def test_b_later(warm, act): act("a")
class TestClass:
    @pytest.mark.parametrize("acts", ["w", "l0"], ids=["a::b/c (call)", "é"])
    def test_c(self, act, acts): act(acts)
def test_d_child(): subprocess.run(["$PWD/act", "l"])
def test_e_skips(act): act("l"); pytest.skip()
def test_f_fixture(foreign): assert False
def test_g_its_result(foreign, act): assert not act("f")
def test_h_own_failure(act): assert not act("w1")
EOF
try "cd py && $pytest test_shared.py"
is 'fixtures, parameters and children' "$(tests 7.5)" 'a_setup=passed all=wrong b_later=no-load c[\xe9]=wrong c[a::b/c (call)]=passed '\
'd_child=wrong e_skips=skipped f_fixture=failed-in-doubt g_its_result=failed-in-doubt h_own_failure=wrong'
write py/test_result.py <<EOF
import pytest
@pytest.fixture(scope="module", autouse=True)
def unasked(act): act("w")
@pytest.fixture(scope="module")
def result(act): act("w")
@pytest.fixture
def through(result): pass
@pytest.fixture
def each(act): act("w")
def test_a_first(result, each, tmp_path): pass
def test_b_checks_it(through): pass
def test_c_idle(tmp_path): pass
def test_d_refused(result, act): act("l0")
EOF
try "cd py && $pytest test_result.py"
is "a shared fixture's launches count for the tests that ask for it" "$(tests 7.5)" \
    'a_first=passed all=wrong b_checks_it=passed c_idle=no-launch d_refused=wrong'
write py/test_import.py <<EOF
import ctypes
ctypes.CDLL("$PWD/libacts.so").act(b"wF")
def test_idle(): pass
def test_needs_it(act): assert not act("f")
def test_unread(act): act("xw")
EOF
for option in '' '-n 1'; do
    try "cd py && $pytest $option test_import.py"
    is "work at import, and a fault in the last test $option" "$(tests 7.5)" 'all=wrong idle=no-launch needs_it=failed-in-doubt unread=crashed'
done

{
    printf '#include <gtest/gtest.h>\nextern "C" int act(const char *);\n'
    for row in "${rows[@]}"; do echo "TEST(Rows, ${row%:*}) { EXPECT_EQ(act(\"${row#*:}\"), 0); }"; done
    cat <<'EOF'
TEST(Faults, a_unwaited) { act("w"); }
TEST(Faults, b_capture) { EXPECT_EQ(act("c"), 0); act("w"); }
TEST(Faults, c_culprit) { act("x"); }
TEST(Faults, d_after) { EXPECT_EQ(act("w"), 0); }
TEST(Read, on_purpose) { EXPECT_EQ(act("xws"), 1); }
struct Forms : testing::TestWithParam<const char *> {};
TEST_P(Forms, form) { act(GetParam()); }
INSTANTIATE_TEST_SUITE_P(Two, Forms, testing::Values("w", "l"));
// It launches once GoogleTest has been destroyed.
struct Late { ~Late() { if (getenv("LATE")) act("w"); } } late __attribute__((init_priority(101)));
EOF
} | write g/suite.cpp
write g/CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.18)
set(CMAKE_CXX_COMPILER_WORKS ON)
set(CMAKE_SKIP_RPATH ON)
project(g CXX)
include(GoogleTest)
enable_testing()
add_executable(suite suite.cpp)
target_link_libraries(suite gtest_main gtest $PWD/libacts.so)
gtest_discover_tests(suite TEST_PREFIX top.)
EOF
export LD_LIBRARY_PATH=$PWD
run standin sh -c 'cmake -GNinja -S g -B g && cmake --build g'
gtest() { try "LATE=1 ${2:-g/suite} --gtest_filter='$1' --gtest_output=xml:\"\$ARCHPROOF_JUNIT\""; }
gtest 'Rows.*:Two*'
is 'GoogleTest' "$(tests 7.5)" "${wanted/idle/form/0=passed form/1=wrong idle}"
gtest 'Faults.*'
is 'a fault belongs to the test that launched it' "$status $(tests null)" \
    '1 a_unwaited=passed all=wrong b_capture=passed c_culprit=crashed d_after=earlier-fault'
gtest 'Read.*'
is 'one that it reads may be on purpose' "$status $(tests 7.5)" '0 all=passed on_purpose=passed'
try "cd g && $ctest -j2 -R Rows"
is 'gtest_discover_tests' "$(tests 7.5)" "$wanted"
mkdir empty && touch empty/file
run standin archproof run empty -j2 --as T4 -o r.jsonl --build true \
    --test "$PWD/g/suite --gtest_output=xml:\$ARCHPROOF_JUNIT 2>&1 | grep RUN >>$PWD/ran-\${LD_AUDIT:+T4}\${GTEST_FILTER:+again}"
is 'of those that ran side by side, only a failure that no refusal explains runs again' "$(grep -o '[A-Z][a-z]*[.].*' ran-again | xargs)" Faults.c_culprit
strip g/suite -o stripped
gtest 'Rows.idle:Rows.plain' ./stripped
is 'without symbols the tests share their evidence' "$(tests 7.5)" 'all=passed* idle=passed* plain=passed*'
has 'and the report says so' "$out" "could not be told apart share the command's evidence"

printf 'add_test(doubt %s Ff)\nadd_test(plain %s w)\n' "$PWD/act" "$PWD/act" >c/CTestTestfile.cmake
# The real GPU refuses that cubin too, so the test is left out there.
only_as="cd c && if ../act l; then $ctest -E doubt; else $ctest; fi"
try "$only_as"
is 'a failure in doubt is status 3' "$status $(tests 7.5)" '3 all=built doubt=failed-in-doubt plain=passed'
run archproof report r.jsonl
exits 'from the results too' 3
mv r.jsonl baseline.jsonl
try "$only_as" --baseline baseline.jsonl
exits 'a baseline accepts it' 0
printf 'as: T4\ntest: |\n  %s\nexpect: [{kernel: (test) doubt, outcome: built}]\n' "$only_as" >accept.yaml
run standin archproof run accept.yaml -o r.jsonl
is 'and so does an expectation of that test alone' "$status $(tests 7.5)" '0 all=built doubt=failed-in-doubt plain=passed'

try 'cd py && pytest-3 -k plain'
is 'pytest needs no --junitxml' "$(tests 7.5)" 'all=passed plain=passed'
try 'cd py && pytest-3 -k plain -p no:junitxml'
is 'tests that no report names are one' "$(tests 7.5)" 'all=passed*'
try './act w; ./act x; true'
is 'a command that never reads its fault' "$(tests null)" 'all=crashed'
size='stat -c %s "${LD_LIBRARY_PATH%%:*}/trace" >>sizes'
try "./act wl; $size"
try "./act wlmm; $size"
is 'more launches and refusals do not grow the trace' "$(sed -n 3,4p sizes)" "$(sed -n 1,2p sizes)"
finish
