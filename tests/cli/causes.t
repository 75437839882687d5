#!/bin/bash
# Causes, from recorded diagnostics and from made-up neighbours.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/records.sh
. "$ROOT/tests/records.sh"

# shellcheck source=tests/rows.sh
. "$ROOT/tests/rows.sh"
faults=$ROOT/tests/faults
is "the recorded faults" "$(as_rows "$faults/recorded.jsonl" | grep -v '^host-')" "$(tail -n +2 "$faults/expected.tsv" | sort)"
is "and those of host files, in GCC's words and Clang's" \
    "$(cells "$faults/recorded.jsonl" 'select(.target == "host") | "\(.kernel) \(.cause)"' | uniq)" "$(<"$faults/host.txt")"

# Each kernel is named for the cause that its failing cells must get.
gone='a.cu(1): error: identifier "cudaOld" is undefined'
slip='a.cu(1): error: expected a ";"'
in_cub='/x/include/cub/util.cuh(9): error: identifier "x" is undefined'
{
    failed api-removed/toolkit 13.0.88 sm_80 "$gone" '"host_cxx":"gcc-14.3.0"' && cell api-removed/toolkit 12.0.76 sm_80 built
    failed api-removed/cub 12.9.86 sm_80 "$gone" '"cub":"3.2.0"' && cell api-removed/cub 12.9.86 sm_80 built
    failed api-too-new/cub 12.9.86 sm_80 "$gone" && cell api-too-new/cub 12.9.86 sm_80 built '"cub":"3.2.0"'
    failed api-too-new/ptx 12.0.76 compute_80 'a.cu(1): error: too many arguments in function call' && cell api-too-new/ptx 13.0.88 sm_80 built
    failed api-missing/between 12.4.1 sm_80 "$gone" && cell api-missing/between 12.0.76 sm_80 built && cell api-missing/between 13.0.88 sm_80 built
    failed api-too-new/guarded 12.0.76 sm_90 "$gone" && cell api-too-new/guarded 12.0.76 sm_80 built && cell api-too-new/guarded 12.9.86 sm_90 built
    failed needs-arch/emulated 12.0.76 sm_75 "$gone" && cell needs-arch/emulated 12.0.76 sm_80 built && cell needs-arch/emulated 12.9.86 sm_75 built
    failed compiler-version/not-an-api 13.0.88 sm_80 "$slip" && cell compiler-version/not-an-api 12.9.86 sm_80 built
    failed other/lost-include 13.0.88 sm_80 'a.cu(1): error: identifier "uint32_t" is undefined' && cell other/lost-include 12.9.86 sm_80 built
    failed cxx-standard/neighbour 13.0.88 sm_80 "$slip" '"std":"17"' && cell cxx-standard/neighbour 13.0.88 sm_80 built '"std":"20"'
    failed host-compiler/neighbour 13.0.88 sm_80 "$slip" && cell host-compiler/neighbour 13.0.88 sm_80 built '"host_cxx":"gcc-14.3.0"'
    for name in compiler-version/either host-compiler/its-header host-compiler/both-changed; do
        [[ $name == *header ]] && where=/usr/include/c++/12/bits/ || where=
        [[ $name == *both* ]] && other_cxx='"host_cxx":"gcc-14.3.0"' || other_cxx=
        failed $name 12.0.76 sm_80 "$where$slip"
        cell $name 12.0.76 sm_80 built '"host_cxx":"clang-14.0.6"' && cell $name 12.9.86 sm_80 built "$other_cxx"
    done
    failed cub-mismatch/silenced 12.4.131 sm_80 "$in_cub" '"cub_version":"1.16.0","thrust_version":"2.3.2"'
    failed cub-mismatch/older 13.0.88 sm_80 "$in_cub" '"cub":"2.8.5"'
    failed cub-mismatch/twice 12.4.131 sm_80 '/x/include/cub/a.cuh(9): error: "f" has already been defined' '"cub":"1.16.0"'
    failed cxx-standard/library 13.0.88 sm_80 'a.cu(1): error: namespace "std" has no member "optional"' '"std":"14"'
    failed other/forgotten-include 13.0.88 sm_80 'a.cu(1): error: namespace "std" has no member "optional"'
    failed other/own-slip 13.0.88 sm_80 "$slip" '"cub":"2.8.5"'
    failed library-missing/foreign 12.0.76 sm_80 'archproof: fatal error: cufft.h: No such file or directory in this toolkit; the compiler found /usr/local/include/cufft.h'
    cell library-missing/foreign 13.0.88 sm_80 built
    failed compiler-crash/cicc 13.0.88 sm_80 "nvcc error   : 'cicc' died due to signal 11 (Invalid memory reference)"
    failed other/warning 13.0.88 sm_80 $'a.cu:1:2: warning: #warning error: requires C++20\n'"$slip"
    failed other/cascade 13.0.88 sm_80 "$slip"$'\na.cu(2): error: "x" has already been declared'
    failed redefinition/coloured 13.0.88 host '\u001b[01ma.cpp:1:2:\u001b[m\u001b[K \u001b[01;31merror: \u001b[mredefinition of x'
    # One toolkit is enough for a name that the table has.
    failed api-removed/name 13.0.88 sm_80 'a.cu(1): error: namespace "cub::CUB_300001_SM_800" has no member "Max"'
    failed api-missing/name-of-an-older-cub 13.0.88 sm_80 'a.cu(1): error: namespace "cub" has no member "Max"' '"cub":"2.8.5"'
    failed api-too-new/name 12.4.131 host "a.c:1:2: error: '__nv_fp4_e2m1' does not name a type"
    failed api-removed/parameters 13.0.88 sm_80 $'a.cu(1): error: too few arguments in function call\n  cuCtxCreate_v4(&c, 0, 0);'
    failed api-too-new/opcode 12.4.131 sm_90 "ptxas a.ptx, line 9; error   : Not a name of any known instruction: 'tcgen05'"
    fp8="ptxas a.ptx, line 9; error   : Feature 'cvt with .e4m3x2/.e5m2x2' requires .target sm_90 or higher"
    failed api-too-new/late-feature 12.0.76 sm_89 "$fp8"
    failed needs-arch/late-feature 12.0.76 sm_80 "$fp8"
    other='archproof: error: /x/cuda_fp4.h belongs to another toolkit (CUDA 13.0) than CUDA 12.4.131'
    failed toolkit-mismatch/flag 12.4.131 sm_80 "$other; it comes from the flag -I/x"
    failed api-too-new/found-elsewhere 12.4.131 sm_80 "$other, which has no cuda_fp4.h"
    failed other/only-its-words 12.4.131 sm_80 "$other; it comes from the flag -I/x" '"kind":"source"'
    failed library-missing/found-elsewhere 12.4.131 sm_80 "$other, which has no cufft.h"
    failed resource-limit/bounds 13.0.88 sm_86 'ptxas error   : Value of threads per SM for entry k is out of range. .minnctapersm will be ignored'
    # A user's words choose nothing, and the same words from a toolkit's header do.
    failed other/assertion 13.0.88 sm_80 'a.cu(1): error: static assertion failed with "internal error: unknown option"'
    failed other/two-lines 13.0.88 sm_80 $'a.cu(1): error: static assertion failed with "a\nnvcc fatal   : Unknown option"'
    failed other/directive 13.0.88 sm_80 'include/cuda/a.h:1:2: error: #error unsupported GNU version, requires C++20'
    failed host-compiler/directive 13.0.88 sm_80 '/x/include/crt/host_config.h:1:2: error: #error unsupported GNU version'
    failed other/pragma 13.0.88 host $'a.c:1:9: error: internal compiler error\n    1 | #pragma GCC error "internal compiler error"'
    failed other/excerpt 13.0.88 host $'a.c:1:2: error: expected expression\nputs("error: Segmentation fault" +);'
    failed other/name 13.0.88 sm_80 'a.cu(1): error: identifier "requires_sm_80" is undefined'
    failed other/variable 13.0.88 sm_80 'a.cu(1): error: identifier "texture" is undefined'
    failed other/deprecation 13.0.88 sm_80 'a.cu(1): error #1444-D: function "f" was declared deprecated ("invalid option")'
    failed arch-dropped/configuring 13.0.88 host "  nvcc fatal   : Unsupported gpu architecture 'compute_52'" '"stage":"configure"'
    failed library-missing/configuring 13.0.88 host '  Could NOT find ZLIB' '"stage":"configure"'
    failed configure/plainly 13.0.88 host 'CMake Error at CMakeLists.txt:3 (message):' '"stage":"configure"'
    cell arch-dropped/later 14.0.1 sm_75 unsupported && cell arch-dropped/later 13.0.88 sm_75 built
    ran no-image/error 13.0.88 sm_80 no-load '"cuda_error":209'
    ran no-image/vague 13.0.88 sm_100 no-load '"cuda_error":200'
    ran other/vague 13.0.88 sm_90 no-load '"cuda_error":200'
    ran ptx-too-new/error 13.2.51 compute_90 no-load '"cuda_error":222'
    ran driver-too-old/program 13.0.88 sm_90 wrong '"diagnostic":"CUDA driver version is insufficient for CUDA runtime version"'
    ran library-missing/loader 13.0.88 sm_90 no-load '"diagnostic":"libcublas.so.13: cannot open shared object file"'
    ran resource-limit/launch 13.0.88 sm_90 crashed '"cuda_error":701'
    ran needs-arch/silent 13.0.88 compute_75 wrong && ran needs-arch/silent 13.0.88 compute_80 passed
    ran other/everywhere 13.0.88 compute_75 wrong && cell other/everywhere 13.0.88 compute_80 built
} | results made.jsonl
while read -r kernel cause; do
    is "$kernel" "$cause" "${kernel%/*}"
done < <(cells made.jsonl 'select(.outcome != "built" and .outcome != "passed") | "\(.kernel) \(.cause)"')

failed a 13.0.88 sm_80 "$gone" '"cause":"api-missing"' | results one.jsonl
cell a 12.9.86 sm_80 built | results two.jsonl
is "a stored cause gives way to what another file shows" "$(cells <(cat one.jsonl two.jsonl) '.cause // empty')" api-removed

{
    failed a.cu 12.9.86 sm_52 "$slip" && cell a.cu 12.9.86 sm_80 built
    failed '(build)' 12.9.86 host "$slip"
} | results project.jsonl
is "a project's build has the cause of its source" "$(cells project.jsonl '.cause // empty' | uniq)" needs-arch
finish
