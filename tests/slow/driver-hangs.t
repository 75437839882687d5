#!/bin/bash
# A driver that never starts is given up on, after a minute.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/standin.sh
. "$ROOT/tests/standin.sh"

STANDIN_INIT=hang refuses 'a driver that hangs' 3 'no answer in 60 s' standin archproof archs native
finish
