#!/bin/bash
# What a project's nvcc call makes of cached steps is what nvcc makes, in each form of call and after each kind of edit.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/steps.sh"

two=$(archs 75 80)
# Each call is made twice, the second time with the body lower down. The lower arch's stub is not compiled.
while IFS='|' read -r what tools form first second; do
    header '#define VALUE 2' "$first"
    wrapped "-MD $form"
    header '\n\n\n\n\n\n\n\n\n\n#define VALUE 2' "${second:-$first}"
    same "$what" "$tools" "-MD $form"
    rm -r "$XDG_CACHE_HOME/archproof"
done <<EOF
a long gap|1 1 0|-c $two
line tables|1 2 2|-c -lineinfo $two
relocatable code|1 1 0|-dc $two
link-time optimisation|1 2 0|-dc -gencode arch=compute_75,code=lto_75 -gencode arch=compute_80,code=lto_80
two cubins of one PTX, and PTX alone||-c -gencode arch=compute_75,code=[sm_75,sm_86] -gencode arch=compute_80,code=compute_80
a fatbin|0 0 0|-fatbin $two
a cubin|0 0 1|-cubin
PTX|0 1 0|-ptx
PTX that ptxas checks|0 1 1|-ptx -arch=sm_90
OptiX's IR|0 1 0|-optix-ir
a check of syntax||-c -fdevice-syntax-only $two
nvcc's own warning|1 1 0|-c -O1 -O2 $two
a warning follows its line|1 2 0|-c $two|\\n#if __CUDA_ARCH__ == 750\\nint unused;\\n#endif\\nreturn 0;
so does __builtin_LINE|1 2 2|-c $two|return __builtin_LINE();
a blank line in a raw string is code|1 2 2|-c $two|return sizeof R"(\\n)";|return sizeof R"(\\n\\n)";
a comment that is copied into PTX|1 2 2|-c -lineinfo -src-in-ptx -arch=sm_75 $(archs 80)|return x * 3; /* old */|return x * 3; /* new */
a name that nvcc respells in its dependencies||-c $two|\\n#line 1 "a\\\\\\\\b.y"\\nreturn 0;
a failure of the preprocessor||-c $two|\\n#error no\\n
and of the host's front end||-c -t2 $two|return unknown;
EOF

header '#define VALUE 2' 'int list[] = {__CUDA_ARCH_LIST__}; return list[sizeof list / sizeof *list - 1];'
wrapped "-c -MD $(archs 75)"
same "code that reads the list of archs is compiled for each list" "1 2 2" "-c -MD $two"

header '#define VALUE 2' 'return x; }\ntemplate <class T> __device__ int negative(T x) { return x < 0;'
echo '__device__ int never() { return negative(2u); }' >app/device.h
wrapped "-c -MD $two"
sed -i '1s/^/\n/' app/device.h
same "a warning's place of instantiation follows its line too" "0 2 0" "-c -MD $two"
has "which nvcc names" "$(<wanted)" "at line 2 of device.h"
: >app/device.h

echo 'static __device__ int unused;' >app/empty.cu
run archproof build app -o r.jsonl --build "for n in 1 2; do nvcc -Xcompiler -fPIC -dc empty.cu -o \$n.o; done; nvcc -shared 1.o 2.o"
exits "two objects of a file that nvcc names at random can be linked" 0

# Under -G a cubin names temporary files, so no two are the same.
header '#define VALUE 2'
wrapped "-c -MD -G $two"
header '\n#define VALUE 2'
wrapped "-c -MD -G $two"
is "debugging information follows the lines" "$(tools)" "1 2 2"

# The front end numbers or names these by their place in the text.
flags=--extended-lambda
cat >>'app/a b.cu' <<'EOF'
template <class F> __global__ void each(F f) { __shared__ int s[4]; static int n; struct { int a; } u{n++}; s[f(u.a)] = 1; n = s[1]; }
void launch() { each<<<1, 1>>>([] __device__(int x) { const int table[] = {1, 2, 3}; return table[x] + *__PRETTY_FUNCTION__; }); }
EOF
for toolkit in ${TOOLKITS:-12.0 12.4 12.9 13.0 13.2}; do
    rm -r "$XDG_CACHE_HOME/archproof"
    header '#define VALUE 2'
    wrapped "-c -MD $two"
    header '\n#define VALUE 2'
    same "CUDA $toolkit, after an edit that adds a line" "1 1 0" "-c -MD $two"
    same "and with one more arch" "0 1 1" "-c -MMD -MP --threads 2 $(archs 75 80 90)"
done

flags=${LIGHT[*]}
kernel k >app/k.cu
entry() {
    jq -n --arg folder "$PWD/app" --arg command "nvcc $flags $1 k.cu" '[{directory: $folder, command: $command, file: "k.cu"}]' >compile_commands.json
    rm -rf started && mkdir started
    LD_DEBUG=files LD_DEBUG_OUTPUT=$SCRATCH/started/log run archproof build -p compile_commands.json -o r.jsonl
}
entry "-ptx -arch=sm_90"
exits "an entry may make only PTX" 0
entry "-c $two"
entry "-c $(archs 75 80 90)"
is "a compile database's entry gains an arch in the same way" "$status $(tools)" "0 0 1 1"
finish
