#!/bin/bash
# Which of a project's nvcc calls get cells, and which only try the compiler out.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/own-build.sh"
. "$ROOT/tests/light.sh"

nvcc="nvcc ${LIGHT[*]}"
build() { run archproof build app -o r.jsonl --build "$@"; }
sources() { each 'select(.target | startswith("sm_")) | "\(.kernel) \(.target) \(.outcome)"'; }
kernel a | write app/a.cu

for round in cold cached; do
    build "for arch in 75 80; do $nvcc -arch=sm_\$arch -c a.cu -o /dev/null; done"
    is "a build that only checks its sources has their cells, $round" "$status $(sources)" "0 a.cu sm_75 built; a.cu sm_80 built"
done
build "$nvcc -arch=sm_11 -c a.cu -o /dev/null; $nvcc -cubin a.cu"
is "beside real work, such a call may fail" "$status $(sources)" "0 a.cu sm_75 built"
build "cp a.cu t.cu && $nvcc -cubin t.cu -o /dev/null && rm t.cu"
has "a trial alone is no build" "$status $out" "compiled no CUDA"

for form in '' -cubin; do
    command="\$NVCC ${LIGHT[*]} -dlink $form a.cu -o out && readelf -SW out 2>&1 | md5sum"
    build "$command"
    is "-dlink $form compiles the source that it is given" "$status $(sources) $(said)" \
        "0 a.cu sm_75 built $(cd "$(dirname "$(find "$XDG_CACHE_HOME" -name a.cu)")" && NVCC=$(nvcc_of 13.0) sh -c "$command")"
done

write app/Makefile <<EOF
TRIED := \$(shell cp a.cu probe.cu; $nvcc -cubin probe.cu; rm probe.cu probe.cubin)
all: a.cubin made.txt tidied.cubin
%.txt: %.cubin ; touch \$@
%.cubin: %.cu ; $nvcc -cubin \$<
%.cu: %.in ; cp \$< \$@
tidied.cubin: ; cp a.cu tidied.cu && $nvcc -cubin tidied.cu && rm tidied.cu
EOF
kernel made >app/made.in
build 'make -s && ! ls made.cu made.cubin'
is "a generated source has its cell after it is removed" "$status $(sources)" "0 a.cu sm_75 built; made.cu sm_75 built; tidied.cu sm_75 built"
echo '#error no' >app/made.in
build 'make -s'
has "and so has one that fails" "$status $(sources)" "1 a.cu sm_75 built; made.cu sm_75 build-failed"
finish
