#!/bin/bash
# report --update and --check.
. "$(dirname "$0")/../lib.sh"
cp "$ROOT/tests/report/hostile.jsonl" run.jsonl
begin='<!-- archproof:begin -->' end='<!-- archproof:end -->'
update() { archproof report run.jsonl --update "$@"; }

printf '%s\n' $'# Caf\xe9' "$begin" old "$end" after >README.md
cp README.md before.md
refuses "--check on a stale table" 1 "stale" update README.md --check
ok "--check writes nothing" cmp README.md before.md
chmod 664 README.md
ln -s README.md link.md
run update link.md
exits "an update succeeds though the table has failures" 0
is "the block is the Markdown report, and the rest is kept" "$(<README.md)" \
    "$(printf '%s\n' $'# Caf\xe9' "$begin" '' "$(archproof report run.jsonl --format markdown)" '' "$end" after)"
is "the link and the mode are kept" "$(stat -c %F link.md) $(stat -c %a README.md)" "symbolic link 664"
run update README.md --check
exits "--check then passes" 0
run update README.md --check --rows toolkit
exits "but not for another shape" 1

printf '\xef\xbb\xbf%s\r\n%s' ' <!--ArchProof: Begin-->  ' "$end" >windows.md
run update windows.md
is "a file from Windows keeps its line endings" "$status $(grep -vc $'\r$' windows.md)" "0 1"
run update windows.md --check
exits "and is then fresh" 0

printf '%s\n' '<!-- archproof:begin one -->' first "$end" '<!-- archproof:begin two -->' second "$end" >named.md
run update named.md --block two
is "--block rewrites that block alone" "$(grep -cx first named.md) $(grep -cx second named.md)" "1 0"

printf '%s\n' "$begin" "$end" "$begin" "$end" >twice.md
printf '%s\n' text "$begin" precious '<!-- archproof:begin two -->' "$end" >open.md
refuses "no block" 2 "add the lines $begin" update named.md
refuses "two blocks" 2 "twice.md:3: a second block" update twice.md
refuses "no end" 2 "open.md:2: this block has no" update open.md
refuses "no file" 2 "absent.md" update absent.md
refuses "--check alone" 2 "need --update" archproof report run.jsonl --check
refuses "another format" 2 "writes Markdown" update README.md --format csv
sed -i '$d' run.jsonl
cp before.md README.md
refuses "incomplete results" 3 "left as it is" update README.md
ok "they change nothing" cmp README.md before.md
finish
