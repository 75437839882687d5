#!/bin/bash
# After an edit, a project's nvcc call starts only the tools whose input has changed, and makes what nvcc does.
# tests/slow/steps.t has more forms of call, and more toolkits.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
. "$ROOT/tests/steps.sh"

header '#define VALUE 1'
same "a cold call runs each step once" "1 2 2" "-c -MD -MP $(archs 75 80)"
header '#define VALUE 2'
same "an edit for one arch compiles that arch" "0 1 1" "-c -MMD $(archs 75 80)"
same "a higher arch costs only itself, with threads too" "0 1 1" "-c -MD -t2 $(archs 75 80 90)"
header '\n#define VALUE 3'
same "more lines also cost the host code and its stub" "1 2 1" "-c -MD $(archs 75 80 90)"
same "a step that writes the output is run, though another follows" "0 1 1" "-ptx -MD -arch=sm_90"
echo '__device__ void idle() { int unused; }' >app/device.h
wrapped "-c -MD $(archs 75 80)"
header '\n\n#define VALUE 3'
same "a warning in a file that has not moved costs nothing" "1 1 0" "-c -MD $(archs 75 80)"
sed -i '1s/^/\n/' app/device.h
same "and one that has moved follows its line" "0 2 0" "-c -MD $(archs 75 80)"
header '\n#define VALUE unknown'
same "a failure has nvcc's words and status" "" "-c -MD $(archs 75 80)"
is "and is the fault of its arch" "$(each 'select(.kernel == "a b.cu") | .outcome')" "build-failed; built"
finish
