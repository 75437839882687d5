#!/bin/bash
# A short seeded run of each fuzz target.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

for source in "$ROOT"/tests/fuzz/*.c; do
    name=$(basename "$source" .c)
    G_DEBUG=fatal-criticals run "$BUILD/tests/fuzz/$name-mutator" 2000 "$ROOT/tests/fuzz/seeds/$name"/*
    is "$name survives its mutated seeds" "$status $out" "0 2000 runs"
done
finish
