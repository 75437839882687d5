#!/bin/bash
# Large files are compared a part at a time, with the same report as when they are read whole.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

mkdir parts whole
"$ROOT/tests/report/synthesize" 6800 | sed '1s/"format":1/"format":2/; $s/}/,"cells":6800}/' >parts/old.jsonl
# A blank line is none that archproof writes, so the file is not split.
# agree NAME STATUS SCRIPT OPTION...: with the new file edited by sed.
agree() {
    sed -E "$3" parts/old.jsonl >parts/new.jsonl
    for file in old new; do cat parts/$file.jsonl - <<<'' >whole/$file.jsonl; done
    run env -C whole archproof compare old.jsonl new.jsonl "${@:4}"
    local wanted="$2 $out $err"
    run env -C parts archproof compare old.jsonl new.jsonl "${@:4}"
    is "$1" "$status $out $err" "$wanted"
}
agree "a slowdown, a failure, a lost kernel and a new one, with other figures" 1 '
    /kernel20".*"sm_90"/s/"median_ms":/&1/
    /kernel21".*"sm_90"/s/"passed","verdict":"ok"/"wrong","verdict":"unexpected-failure"/
    s/kernel23"/renamed"/
    /kernel24"/s/"registers":32/"registers":40/
    /kernel26"/s/"load_ms":1,/"load_ms":900,/' --require '9.0 12.0'
agree "a cell that is missing" 3 '3000d'
agree "a damaged line" 2 '3000s/,/,,/5'
finish
