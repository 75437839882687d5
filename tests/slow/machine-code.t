#!/bin/bash
# Kernels' hashes for each family of machine code, and for relocatable code.
ARCHPROOF_EVERY_ARCH=1 exec "$(dirname "$0")/../cli/machine-code.t"
