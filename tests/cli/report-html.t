#!/bin/bash
# The HTML report, in a real browser.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/browser.sh"
if chromium_is_a_snap; then
    echo "1..0 # SKIP Ubuntu has Chromium only as a snap"
    exit
fi
right='\ue014' down='\ue015' end='\ue010' enter='\ue007'

archproof report "$ROOT/tests/report/hostile.jsonl" --format html >small.html
"$ROOT/tests/report/synthesize" 20000 >large.jsonl
archproof report large.jsonl --format html >large.html
browser_start
browser_open small.html

is "the grid has kernels by targets" "$(browser_count '[role=gridcell]')" 18
has "a name stays text" "$(browser_text '[role=rowheader]')" '<img src=x onerror=alert(1)>'
is "and makes no element" "$(browser_count 'img, header b')" 0
has "the first unexpected cell is open, its diagnostic as text" "$(browser_text '#details')" '</script><!-- ]]>'
is "each meaning has its own glyph" \
    "$(browser_eval 'new Set([...document.querySelectorAll("#legend .mark")].map(mark => mark.textContent)).size')" \
    "$(browser_count '#legend button')"

browser_click '[title^="src/copy.cu, sm_75"]'
details=$(browser_text '#details')
has "a click shows the cause" "$details" "needs-arch"
has "the diagnostic" "$details" 'identifier "__reduce_add_sync" is undefined'
has "and the command" "$details" "nvcc -c src/copy.cu -gencode arch=compute_75,code=sm_75"
browser_type '[aria-selected]' "$right"
has "an arrow key moves on" "$(browser_text '#details')" "the kernel copy is empty for this target"

has "the toolkits are charted" "$(browser_text '#by-toolkit figure' | xargs)" "CUDA 12.4.131 2,000 CUDA 13.0.88 1,600 −20%"
has "and cubin against PTX" "$(browser_text '#by-kind figure' | xargs)" "compute_90 1,000 −37% first 560 ms"

browser_click '#only-toolkit option[value="0"]'
has "a filter narrows the cells" "$(browser_text '#status')" "10 of 25 cells"
is "and the charts" "$(browser_count '#by-toolkit tr')" 1
browser_type '#legend button' "$enter"
has "the legend filters by outcome, from the keyboard" "$(browser_text '#status')" "2 of 25 cells"
browser_click '#cols option[value="1"]'
is "the columns can be another axis" "$(browser_text '.head')" "CUDA 12.4.131"
browser_type '#search' nothing
has "no match is said" "$(browser_text '#status')" "0 of 25 cells"

background() { browser_eval 'getComputedStyle(document.body).backgroundColor'; }
light=$(background)
browser POST /goog/cdp/execute '{"cmd": "Emulation.setEmulatedMedia",
    "params": {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}}' >/dev/null
ok "there is a dark scheme" test "$(background)" != "$light"

browser_open large.html
has "20,000 cells load" "$(browser_text '#status')" "20,000 of 20,000 cells"
ok "and only the rows in view are drawn" test "$(browser_count '[role=gridcell]')" -lt 5000
browser_type '.body .row:first-child .mark' "$(printf '\\ue00f%.0s' {1..10})$down$end"
has "the keyboard reaches the last place" "$(browser_eval document.activeElement.title)" "kernel147, compute_121f"

. "$ROOT/tests/records.sh"
long=src/gpu/template-instances/of-every-type-and-size/attention.cu
{
    cell '(build)' 13.0.88 host built '"kind":"build","own_options":["--config","a b"]'
    cell $long 13.0.88 sm_75 built '"kind":"source"'
    ran '(test)' 13.0.88 host wrong '"kind":"test-command","as":"7.5","product":"T4","command":"cd /cache/copy"'
} | results project.jsonl '"format":3,"project":{"name":"<b>ops","commit":"0123456789abcdef","edited":true}'
sed -i '$s/}/,"cells":3}/' project.jsonl
archproof report project.jsonl --format html >project.html
browser_open project.html
is "a project's page has its name and commit" "$(browser_eval document.title)" "<b>ops at 0123456789, with edits: archproof report"
has "and opens on its GPUs" "$(browser_text 'header > table' | xargs)" "GPU Capability CUDA 13.0.88 T4 7.5 fails"
has "a command is for the user's checkout" "$(browser_text '#details')" "archproof run . --as T4 --config 'a b'"
lacks "and not for the copy" "$(browser_text '#details')" /cache/copy
is "a long path loses its start and keeps its end" "$(browser_eval "(label => {
    const box = label.getBoundingClientRect(), text = label.firstChild.getBoundingClientRect();
    return text.left < box.left && text.right <= box.right;
})(document.querySelector('.label[title=\"$long\"]'))")" true

is "the console stayed empty" "$(browser POST /se/log '{"type": "browser"}')" "[]"
finish
