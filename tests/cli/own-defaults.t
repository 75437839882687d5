#!/bin/bash
# `archproof run FOLDER` with no commands: Python, Meson and Cargo, and building for the GPUs of --as.
# tests/slow/python.t has the backends that come from PyPI.
# shellcheck disable=SC2016 # The commands' shells expand these.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/standin.sh"
. "$ROOT/tests/own-build.sh"
unset TORCH_CUDA_ARCH_LIST PYTHONPATH PYTHONDONTWRITEBYTECODE
export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1

/usr/bin/python3 -m venv --without-pip --system-site-packages venv
packages=$(echo "$PWD"/venv/lib/python3*/site-packages)
PATH=$PWD/venv/bin:$PATH

try() { run standin archproof run -o r.jsonl "$@"; }
results() { cells r.jsonl 'select(.target == "host") | "\(.kernel) \(.reason_code // .outcome)"' | grep -v '^(build)' | paste -sd,; }
targets() { of "$1" .target | xargs; }

write work.c <<EOF
#include "$ROOT/tests/standin/launch.h"
int work(void) { return standin_launch("work", 32); }
EOF
gcc -shared -fPIC work.c -o libwork.so

# extension FOLDER SOURCES: a package in SOURCES whose library comes from nvcc, found as PyTorch finds it.
extension() {
    kernel one | write "$1/one.cu"
    cp work.c "$1"
    write "$1/$2/app/__init__.py" <<'EOF'
import ctypes, pathlib
[library] = map(ctypes.CDLL, pathlib.Path(__file__).parent.glob("_C*.so"))
def main(): print("a script")
EOF
    write "$1/tests/test_app.py" <<'EOF'
import importlib.metadata, subprocess, app
def test_launches(): assert app.library.work() == 0
def test_is_installed():
    assert importlib.metadata.version("app") == "2"
    assert subprocess.check_output("app-tool") == b"a script\n"
EOF
    write "$1/setup.py" <<EOF
import os
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class Build(build_ext):
    def build_extension(self, extension):
        self.spawn([os.environ["CUDA_HOME"] + "/bin/nvcc", "-cubin", "one.cu"])
        super().build_extension(extension)

setup(name="app", version="2", packages=["app"], package_dir={"": "$2"}, cmdclass={"build_ext": Build},
      ext_modules=[Extension("app._C", ["work.c"])], entry_points={"console_scripts": ["app-tool = app:main"]})
EOF
}
wanted='0 (test) passed,(test) tests.test_app.test_is_installed no-launch,(test) tests.test_app.test_launches passed'

# The user has installed an older version twice over: as files, and with a finder as editable installs have.
echo 'raise SystemExit("the installed package")' | write "$packages/app/__init__.py"
printf 'Metadata-Version: 2.1\nName: App\nVersion: 1\n' | write "$packages/app-1.dist-info/METADATA"
printf 'hook.py,,\nhook.pth,,\n' >"$packages/app-1.dist-info/RECORD"
echo 'import hook' >"$packages/hook.pth"
write "$packages/hook.py" <<'EOF'
import sys
class Finder:
    def find_spec(self, name, path, target=None):
        assert name != "app", "the editable install"
sys.meta_path.insert(0, Finder())
EOF
extension flat .
printf 'docs:\n\t$(MAKE) -C docs html\n' >flat/Makefile
printf '[tool.pytest.ini_options]\npythonpath = ["."]\n' >flat/pyproject.toml
echo "an older build" >flat/app/_C.abi3.so
before=$(listing venv && listing flat)
try flat
is "a flat layout, with an older build in it and a Makefile for its docs" "$status $(results)" "$wanted"
is "its nvcc call is a cell" "$(of one.cu .outcome)" built
is "neither the environment nor the project changes" "$(listing venv && listing flat)" "$before"
extension nested src
try nested --test 'python3 -m pytest'
is "a src layout, and pytest with no --junitxml" "$status $(results)" "$wanted"
rm -r "${packages:?}"/*

printf '[build-system]\nrequires = ["absent>=3"]\nbuild-backend = "absent"\n' >nested/pyproject.toml
try nested
has "a backend that is not installed fails the build" "$status $(of '(build)' .diagnostic)" "1 ModuleNotFoundError: No module named 'absent'"

echo "import ctypes; library = ctypes.CDLL('$PWD/libwork.so')" | write plain/src/app.py
printf 'import app\ndef test_it(): assert app.library.work() == 0\n' | write plain/test_app.py
kernel later >plain/later.cu
try plain
is "only tests, and CUDA sources that no build compiles" "$status $(results)" "0 (test) passed,(test) test_app.test_it passed"
run archproof build plain --bundle bundle -o r.jsonl
try bundle
is "from a bundle too" "$status $(results)" "0 (test) passed,(test) test_app.test_it passed"
printf '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.absent"\n' >plain/pyproject.toml
try plain
has "packaging that compiles nothing need not be installed" "$status $(of '(build)' .warning)" "the tests use the sources as they are"
is "and the tests run" "$status $(results)" "0 (test) passed,(test) test_app.test_it passed"
/usr/bin/python3 -m venv --without-pip bare
PATH=$PWD/bare/bin:$PATH refuses "an environment without pytest" 3 "bare/bin/python3 has no pytest" standin archproof run plain -o r.jsonl
PATH=$PWD/bare/bin:$PATH refuses "on a bundle's host too" 3 "has no pytest" standin archproof run bundle -o r.jsonl

# chosen FILE=TEXT... [-- OPTION...]: the program that builds a folder of those files, which has Python tests.
for tool in cmake make meson cargo python3; do printf '#!/bin/sh\necho %s\nexit 1\n' "$tool" | write "tools/$tool"; done
chmod +x tools/*
chosen() {
    rm -rf mixed && mkdir mixed && touch mixed/test_it.py
    for (( ; $#; )); do
        [[ $1 == -- ]] && shift && break
        echo "${1#*=}" >"mixed/${1%%=*}" && shift
    done
    PATH=$PWD/tools:$PATH run archproof build mixed -o r.jsonl "$@"
    said
}
skbuild='pyproject.toml=build-backend = "scikit_build_core.build"'
is "CMake that the packaging runs" "$(chosen CMakeLists.txt= "$skbuild")" python3
is "CMake with tests of its own" "$(chosen 'CMakeLists.txt=enable_testing()' "$skbuild")" cmake
is "unless pytest is asked for" "$(chosen 'CMakeLists.txt=enable_testing()' "$skbuild" -- --test pytest)" python3
is "CMake, when another test is asked for" "$(chosen CMakeLists.txt= "$skbuild" -- --test build/app)" cmake
is "CMake beside Python tools" "$(chosen CMakeLists.txt= 'pyproject.toml=build-backend = "poetry.core"' -- --test pytest)" cmake
is "a Makefile that calls nvcc" "$(chosen 'Makefile=a: ; $(NVCC) a.cu' 'setup.py=ext_modules')" make
is "a Makefile that may compile" "$(chosen 'Makefile=include rules.mk' a.cu= pyproject.toml=)" make
is "a Makefile for lint" "$(chosen 'Makefile=lint: ; clang-format a.cu' a.cu= pyproject.toml=)" python3
is "maturin" "$(chosen Cargo.toml= 'pyproject.toml=build-backend = "maturin"')" python3
is "Meson beside Python's settings" "$(chosen meson.build= 'pyproject.toml=[tool.ruff]')" meson

kernel one | write hand/one.cu
torch='-DTORCH_EXTENSION_NAME=_C' own='-gencode=arch=compute_90,code=sm_90'
echo '# It reads TORCH_CUDA_ARCH_LIST.' >hand/setup.py
for name in native default flags variable; do cp hand/one.cu "hand/$name.cu"; done
run standin archproof build hand -o r.jsonl --as T4 --build "test -z \"\$TORCH_CUDA_ARCH_LIST\" &&
    nvcc -c native.cu -arch native && nvcc -c default.cu $torch $own && nvcc -c flags.cu $own $torch &&
    TORCH_CUDA_ARCH_LIST=9.0 nvcc -c variable.cu $torch $own"
is "--as widens native and PyTorch's default" "$(targets native.cu), $(targets default.cu)" "sm_75 sm_90, sm_75 sm_90"
is "as the object shows" "$(cuobjdump -lelf "$(find "$XDG_CACHE_HOME" -name native.o)" | grep -o 'sm_[0-9]*' | sort -u | xargs)" "sm_75 sm_90"
is "but no list of the project's own" "$(targets flags.cu), $(targets variable.cu)" "sm_90, sm_90"
rm hand/*
offered() { run standin archproof build hand -o r.jsonl --build 'echo "$TORCH_CUDA_ARCH_LIST"' "$@" && said; }
is "PyTorch is offered the list" "$(offered --as T4,5090)" "7.5;9.0;12.0+PTX"
is "not in place of the user's" "$(TORCH_CUDA_ARCH_LIST=8.0 offered --as T4)" 8.0
is "but after one that names only the GPU at hand" "$(TORCH_CUDA_ARCH_LIST=9.0a offered --as T4,5090)" "9.0a;7.5;12.0"
is "nor of --arch" "$(offered --as T4 --arch sm_80)" 8.0
is "nor without --as" "$(offered)" ""
# echo stands in for the program with which CMake asks the GPU.
asks='cp /bin/echo CMakeDetermineCompilerABI_CUDA.bin && ./CMakeDetermineCompilerABI_CUDA.bin 90'
run standin archproof build hand -o r.jsonl --build "$asks" --as T4
is "CMake finds the other GPU at hand" "$(said)" "75;90;90"
is "with no GPU, any later one can load it" "$(STANDIN_GPUS='' offered --as T4)" "7.5+PTX"

launcher meson/check.c
write meson/meson.build <<'EOF'
project('app', 'c')
check = executable('check', 'check.c', link_args: '-ldl')
test('good', check)
test('bad', check, args: '1')
EOF
try meson
is "Meson's tests" "$status $(results)" "1 (test) app.bad wrong,(test) app.good passed,(test) wrong"

kernel one | write rust/one.cu
cp work.c rust
write rust/Cargo.toml <<EOF
[package]
name = "app"
version = "0.1.0"
edition = "2021"
[build-dependencies]
cc = { path = "$(echo /usr/share/cargo/registry/cc-*)" }
EOF
write rust/.cargo/config.toml <<'EOF'
[net]
offline = true
EOF
write rust/build.rs <<'EOF'
fn main() {
    cc::Build::new().cuda(true).cudart("none").flag("-arch=sm_80").flag_if_supported("-Wall").file("one.cu").compile("one");
    cc::Build::new().file("work.c").compile("work");
}
EOF
write rust/src/lib.rs <<'EOF'
extern "C" { pub fn work() -> i32; }
#[test] fn good() { assert_eq!(unsafe { work() }, 0); }
#[test] fn bad() { panic!("a wrong sum"); }
#[test] #[ignore] fn later() {}
EOF
echo '#[test] fn aborts() { std::process::abort(); }' | write rust/tests/whole.rs
CARGO_TARGET_DIR=$PWD/rust/elsewhere RUST_TEST_THREADS=1 try rust
is "Cargo's tests" "$status $(results)" \
    "1 (test) app::bad wrong,(test) app::good passed,(test) app::later skipped,(test) whole::aborts crashed,(test) wrong"
has "with their messages" "$(of '(test) app::bad' .diagnostic)" "a wrong sum"
is "the cc crate's nvcc call is a cell, and its trial is none" \
    "$(cells r.jsonl 'select(.target == "sm_80") | "\(.kernel) \(.outcome)"')" "one.cu built"
finish
