#!/bin/bash
# From objects to cells: several files, shared links, device links and libraries.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/light.sh"
. "$ROOT/tests/compiler.sh"

kernel() { echo "__global__ void $1(int *x) { ${2:-*x = 1;} }"; }
links() { spy_calls --verbose; }
{ kernel a && echo 'int main() {}'; } >main.cu
kernel b >b.cu
kernel big '__shared__ int s[20000]; s[*x] = 1; *x = s[x[1]];' >big.cu
echo '#error first' >first.cu
echo '#error second' >second.cu

light main.cu --arch 'sm_80 sm_90' --host-cxx "$SPY"
is "targets that share an object share a link" "$(each .outcome), $(links)" "built; built, 1"
is "of one program, with nothing to warn of" "$(each '[.program != null, .warning, .not_cached]')" "[true,null,null]; [true,null,null]"
one=$(each 'select(.target == "sm_80").build.image_bytes')
light --link main.cu b.cu --arch sm_80
is "a program's figures are those of all its files" "$(each "[.build.kernels[].name, .build.image_bytes > $one]")" '["a","b",true]'

light --link main.cu first.cu second.cu b.cu --arch sm_80
is "it fails as the first of its files does" "$(each '[.stage, (.diagnostic, .command | scan("\\w+\\.cu")), .build]')" \
    '["compile","first.cu","first.cu",null]'
light --link big.cu main.cu --arch compute_80
is "PTX that nvcc takes and ptxas does not" "$(alone compute_80 -c big.cu) $(each '[.outcome, .stage]')" 'built ["bad-ptx","assemble"]'
light --link big.cu second.cu --arch compute_80
is "gives way to a file that nvcc refuses" "$(each '[.outcome, (.diagnostic | test("second"))]')" '["build-failed",true]'

light b.cu --arch sm_80
is "a file with no main is not linked" "$(each '[.reason, .program, .warning]')" '["the source has no main",null,null]'
echo 'extern "C" int missing(); extern "C" int archproof_entry() { return missing(); }' >entry.cu
light entry.cu --arch sm_80 -- -Xcompiler=-fPIC
is "one with a kernel's entry point is" "$(each '[.stage, .program, .build, (.not_cached | test("link failed"))]')" '["link",null,null,true]'

cat >part.cu <<'EOF'
__device__ int elsewhere();
__global__ void part(int *x) {
#if __CUDA_ARCH__ == 800
    *x = elsewhere();
#endif
}
EOF
light part.cu --arch sm_80 -- -rdc=true
has "relocatable code with no main says what is unchecked" "$(each '"\(.outcome) \(.warning)"')" "built not linked: faults that only nvlink"
light --link main.cu part.cu --arch 'sm_80 compute_80 sm_90 compute_90' -- -rdc=true
is "nvlink fails one target, and the PTX of its arch" "$(each '"\(.target) \(.outcome) \(.stage) \(.program != null)"')" \
    "sm_80 build-failed link false; compute_80 bad-ptx link false; sm_90 built null true; compute_90 built null true"
is "as it does for nvcc" "$(alone 'sm_80 sm_90' -rdc=true main.cu part.cu)" "build-failed; built"
has "a kernel that is empty on one target is named" "$(each 'select(.target == "sm_90").warning')" part
lacks "and no warning of a cubin makes its PTX unlinked" "$(each .warning)" "not linked"

# database TARGET:FILE...: relocatable entries as CMake writes them.
database() {
    printf '%s\n' "$@" | jq -Rn --arg folder "$PWD" --arg flags "${LIGHT[*]} -rdc=true -arch=sm_80" '[inputs | split(":") |
        {directory: $folder, file: .[1], command: "nvcc \($flags) -c \(.[1]) -o CMakeFiles/\(.[0]).dir/\(.[1]).o"}]' >db.json
    run archproof build -p db.json -o r.jsonl
}
echo '__device__ int elsewhere() { return 1; }' >elsewhere.cu
database app:part.cu app:b.cu
is "a project's device link fails each file of its target" "$(each '"\(.kernel) \(.target) \(.outcome)"')" \
    "b.cu sm_80 build-failed; b.cu compute_80 bad-ptx; part.cu sm_80 build-failed; part.cu compute_80 bad-ptx"
database app:part.cu app:elsewhere.cu
is "and passes with the missing file" "$status $(each '.program // .warning // empty')" "0 "
database app:part.cu library:elsewhere.cu
has "which another target may hold" "$status $(each 'select(.kernel == "part.cu").warning')" "0 not linked: it needs device symbols"
is "and its PTX says so too" "$(each 'select(.kernel == "part.cu").warning | test("another target")')" "true; true"
database app:absent.cu app:b.cu
is "an entry whose file is absent fails alone" \
    "$(each 'select(.target == "sm_80") | [.stage, (.diagnostic // "" | test("absent.cu does not exist"))]')" '["plan",true]; [null,false]'
database app:first.cu app:b.cu
is "one entry's failure is its own" "$(each '"\(.kernel) \(.outcome)"')" "b.cu built; b.cu built; first.cu build-failed; first.cu build-failed"

kernel sized $'\n#ifdef __CUDA_ARCH__\n__shared__ char s[__CUDA_ARCH__]; s[*x] = 1; *x = s[x[1]];\n#endif\n' >sized.cu
jq -n --arg folder "$PWD" --arg flags "${LIGHT[*]} -gencode arch=compute_75,code=sm_80 -gencode arch=compute_86,code=sm_89" \
    '[{directory: $folder, file: "sized.cu", command: "nvcc \($flags) -c sized.cu"}]' >db.json
run archproof build -p db.json -o r.jsonl
is "cubins from an older arch's PTX have their own figures" "$(each '"\(.target) \(.build.shared_bytes)"')" "sm_80 750; sm_89 860"

# A name that holds the arch list, as Thrust's do, in code that does not seem to ask for it.
cat >named.cu <<'EOF'
#define JOIN(a, b, c, ...) a##b##c
#define NAME(...) JOIN(__VA_ARGS__, , )
extern "C" int NAME(f_SM_, JOIN(__CUDA_ARCH, _LIST__, ))();
int main() { return NAME(f_SM_, JOIN(__CUDA_ARCH, _LIST__, ))(); }
EOF
library() { echo "int $1(void) { return 0; }" | gcc -xc -c - -o l.o && ar rcD libl.a l.o; }
library f_SM_800
light named.cu --arch 'sm_80 sm_90' -- -L. -ll
is "a link that fails among other archs is tried alone" "$(each .outcome), $(alone 'sm_80 sm_90' named.cu -L. -ll)" \
    "built; build-failed, built; build-failed"
library f_SM_800900
light named.cu --arch 'sm_80 sm_90' -- -L. -ll
is "and so is one that passes by such a name" "$(each .outcome)" "build-failed; build-failed"

shared() { echo "int f_SM_800(void) { return $1; }" | gcc -xc -shared -fPIC - -o libs.so && light named.cu --arch sm_80 -- -L. -ls; }
shared 1
before=$(each .program)
has "a link with the user's libraries is not cached" "$(each .not_cached)" "linker"
shared 1
is "its program is the same while they are" "$(each .program)" "$before"
shared 2
ok "and changes with them" test "$(each .program)" != "$before"

{ kernel held && echo 'int work() { return 0; }'; } >held.cu
nvcc "${LIGHT[@]}" -gencode arch=compute_80,code=sm_80 -rdc=true -lib held.cu -o libheld.a
echo 'int work(); int main() { return work(); }' >user.cu
light user.cu --arch 'sm_80 sm_90' -- -L. -lheld
is "a library of relocatable code is linked for each target" "$(each .outcome)" "$(alone 'sm_80 sm_90' user.cu -L. -lheld)"
is "and so is no program of both" "$(cells r.jsonl .program | uniq | wc -l)" 2
finish
