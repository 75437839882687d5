#!/bin/bash
# The docs' ```sh blocks work as written, each page's in order in one folder, and their links lead somewhere.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# anchors PAGE: what GitHub names its headings.
anchors() { sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] -]//g; s/ /-/g; s/.*/\L&/p}' "$1"; }

for page in "$ROOT"/README.md "$ROOT"/docs/*.md "$ROOT"/results/README.md; do
    name=${page#"$ROOT"/}
    broken=$(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$page" | while read -r link; do
        [[ -e $(dirname "$page")/$link ]] || echo "$link"
    done)
    broken+=$(grep -oP '\]\(\K[^):]*#[^)]+' "$page" | while IFS='#' read -r file anchor; do
        anchors "$(dirname "$page")/${file:-${page##*/}}" | grep -qxF -- "$anchor" || echo "$file#$anchor"
    done)
    is "$name has no broken link" "$broken" ""

    # shellcheck disable=SC2016 # They are Markdown fences.
    commands=$(sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page")
    [[ $commands ]] || continue
    [[ $commands != *toolkit[\ :]*12.* && $commands != *--cub\ [0-9]* ]] || with_conda "CUDA 12 or another CUB, for $name" || continue
    mkdir -p "$name.d"
    run env -C "$name.d" bash -euc "$commands"
    exits "the commands of $name work" 0
done
finish
