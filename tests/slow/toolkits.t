#!/bin/bash
# Each toolkit found really compiles every target that it lists.
. "$(dirname "$0")/../lib.sh"

echo '__global__ void empty() {}' >empty.cu
for version in $(archproof doctor | sed -n '/^Toolkits/,/^$/s/^  \([0-9][0-9.]*\) .*/\1/p'); do
    run archproof build empty.cu --toolkit "$version" --arch every -o "$version.jsonl"
    is "CUDA $version" "$(cells "$version.jsonl" .outcome | uniq)" built
done
finish
