#!/bin/bash
# Cells that a run has before their unit is whole, or from another unit, are those of a full run.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/light.sh"
. "$ROOT/tests/compiler.sh"

archs='sm_75 sm_80 sm_86 sm_89 sm_90'
verdicts() { each '"\(.kernel) \(.target) \(.outcome) \(.stage)"'; }
untried() { archproof report --format json r.jsonl 2>/dev/null | jq .not_tried; }

cat >redux.cu <<'EOF'
__global__ void total(int *x) {
    asm("redux.sync.add.s32 %0, %1, 0xffffffff;" : "=r"(*x) : "r"(x[1]));
}
EOF
light redux.cu --arch "$archs" -j1 --fail-fast
is "--fail-fast stops at a fault that ptxas finds" "$status $(verdicts), $(untried)" "1 redux.cu sm_75 build-failed assemble, 4"
has "with its line of source" "$(each .diagnostic)" "redux.cu:2"
is "as nvcc does" "$(alone 'sm_75 sm_80' -c redux.cu)" "build-failed; built"

# Their size makes these look dear, so a budget starts with single archs.
for name in a b c; do
    { printf '/* %*s */\n' 4000000 '' && echo '#include "common.h"'; } >$name.cu
done
printf '#if __CUDA_ARCH__ == 860\n#error between\n#endif\n__global__ void k(int *x) { *x = 1; }\n' >common.h
light {a,b}.cu --arch "$archs" --cache full --host-cxx "$SPY"
full=$(verdicts) passes=$(spy_calls ' -E ')
spy_forget
is "a full run has a fault between the ends" "$(each 'select(.stage).target')" "sm_86; sm_86"
light {a,b}.cu --arch "$archs" --cache tight --budget 100s --host-cxx "$SPY" -j1
is "a budget that proves enough gives the same cells" "$status $(verdicts), $(untried)" "1 $full, 0"
ok "though it began with a part of a unit" test "$(spy_calls ' -E ')" -gt "$passes"

printf '#if __CUDA_ARCH__ == 750\n#error lowest\n#endif\n' >common.h
light c.cu --arch "$archs" --cache stopped --budget 100s --fail-fast -j1
is "a part's failure is the unit's own" "$status $(each 'select(.stage) | "\(.target) \(.diagnostic | test("lowest"))"')" "1 sm_75 true"
is "and no cell is lost or doubled" "$(($(each .target | wc -w) + $(untried)))" 5

if with_conda "another CUB"; then
    echo '__global__ void k(int *x) { *x = 1; }' >plain.cu
    spy_forget
    light plain.cu --arch sm_80 --cub bundled --cub 3.2.0 --host-cxx "$SPY" -j2
    is "a file that uses no CUB is read and compiled once for two of them" \
        "$(each .outcome), $(spy_calls ' -E ') $(spy_calls ' -c ')" "built; built, 2 1"
fi
finish
