#!/bin/bash
# Finding one's way to a command.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

has "help takes a command" "$(archproof help compare)" "--threshold"
is "-V is the version" "$(archproof -V)" "$(archproof --version)"
refuses "a command's typo" 2 "the nearest is \`inspect" archproof inpsect
refuses "a file with no command" 2 "archproof run scan.cu" archproof scan.cu
refuses "an option with no command" 2 "archproof run --arch" archproof --arch 80
finish
