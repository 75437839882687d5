#!/bin/bash
# `archs` on lists: every dialect as people type it, checks, translations and coverage.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

# prints WANTED ARGUMENT...
prints() {
    local wanted=$1
    shift
    run archproof archs "$@"
    is "archs ${*//[$'\r\n']/ }" "$status: $out" "0: $wanted"
}

# rejects STATUS PART ARGUMENT...: and prints no list, which a build might go on to use.
rejects() {
    refuses "archs ${*:3}" "$1" "$2" archproof archs "${@:3}"
    is "archs ${*:3}: prints no list" "$out" ""
}

rows=0
while IFS=$'\t' read -r list flags answer; do
    rows=$((rows + 1))
    read -ra options <<<"${flags%-}"
    if [[ $answer == [12]:* ]]; then
        parts=${answer#?: }
        parts=${parts%%,*}
        rejects "${answer%%:*}" "${parts% and *}" "${options[@]}" -- "$list"
        has "$list: names the rest" "$err" "${parts#* and }"
    else
        prints "$answer" "${options[@]}" -- "$list"
    fi
done < <(tail -n +2 "$ROOT/tests/cases/arch-lists.tsv")
is "every row of arch-lists.tsv was tried" "$rows" 17

# One list, as it is really typed and pasted.
while IFS= read -r typed; do
    prints "sm_80 sm_86 compute_86" "$(printf '%b' "$typed")"
done <<'END'
ampere
 8.0; 8.6+ptx;
8.0,8.6 + PTX
"8.0 8.6+PTX"
“8.0\xc2\xa08.6+PTX”
\xef\xbb\xbf8.0\r\n8.6+PTX\r\n
['8.0', '8.6+PTX']
export TORCH_CUDA_ARCH_LIST="8.0;8.6+PTX"
80-REAL\\;86
-DCMAKE_CUDA_ARCHITECTURES:STRING=80-real;86
COMPUTE_CAPABILITY=80;86
SM_80, sm86, Compute_86
A100 8.6+PTX
NVCC_GENCODE ?= -gencode=arch=compute_80,code=sm_80 \\\n\t-arch sm_86
-gencode;arch=compute_80,code=sm_80;-gencode;arch=compute_86,code=[sm_86,compute_86]
['-gencode', 'arch=compute_80,code=sm_80', '-gencode', 'arch=compute_86,code=[sm_86, compute_86]']
--generate-code arch=compute_80,code=sm_80 -gencode arch=compute_86,code=\\"sm_86,compute_86\\"
END
prints "sm_80 sm_86 compute_86" 8.0 8.6+PTX
prints "80-real" -gencode arch=compute_80,code=sm_80 --to cmake
prints "sm_80 compute_80" -- nvcc -O3 -arch=sm_80 -c a.cu
has "other flags are ignored aloud" "$err" "-O3 -c a.cu"
prints "sm_80 sm_86 compute_86" "sm_80 86"
has "a mixed list is read aloud" "$err" "mixes dialects"

rejects 2 "empty" ""
rejects 2 "empty" " ;, "
rejects 2 "empty"
rejects 2 "did you mean \`Ampere\`" Ampre
rejects 2 "did you mean \`all-major\`" all_major
rejects 2 "did you mean \`native\`" Auto
rejects 2 "did you mean 12.0" "9.0;12"
rejects 2 "\`8.6+PXT\`" "8.0;8.6+PXT"
rejects 2 "the nearest is sm_86" 8.5
rejects 2 "the nearest is sm_80" sm_80a
rejects 2 "__CUDA_ARCH__" 860
rejects 2 "did you mean \`80\`" --from cmake 8.0
rejects 2 "\`-gencod\`" -- -gencod arch=compute_80,code=sm_80
rejects 2 "\`sm_90\`" -- -arch=sm_80 sm_90
rejects 2 "write compute_80" -- -gencode arch=sm_80,code=sm_80
rejects 2 "the nearest is \`torch\`" --from pytorch 8.0
rejects 2 "the nearest is \`cmake\`" --to make 8.0
rejects 2 "of highest, each, none" --ptx all 8.0
rejects 2 "needs --toolkit" --drop-unsupported 8.0
rejects 2 "--fallback: cannot read \`cpu\`" 8.0 --fallback cpu
rejects 2 "cannot stand in for itself" 8.0 --fallback native
rejects 2 "empty" --ptx none compute_80

prints "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90a,code=compute_90a" --to nvcc sm_80 compute_90a
prints "52-virtual;80-real;90a" --to cmake compute_52 sm_80 sm_90a compute_90a
prints "8.0;10.7a+PTX" --to torch "80-real;107a"
for refused in 10.0f 8.8 13.0; do rejects 1 "does not accept $refused" --to torch $refused; done
prints "sm_107 compute_107" Rubin --toolkit 13.4
prints "sm_75 sm_80 compute_80" TF_CUDA_COMPUTE_CAPABILITIES=7.5,8.0
prints "sm_75 compute_75 sm_80" --from jax 7.5,sm_80
prints "70,80" --to list "7.0;8.0+PTX"
prints "sm_70 sm_80 compute_80" --from list 70,80
prints "sm_70 compute_70 sm_80 compute_80" --ptx each "7.0 8.0"
prints "sm_70 sm_80" --ptx none 70,80
prints "sm_90 compute_90 sm_90a" --ptx highest "9.0 9.0a"
rejects 1 "would drop compute_70" --to list 70,80
rejects 1 "would add compute_80" --to list "7.0 8.0"
for dialect in nvcc cmake; do rejects 1 "both sm_100 and sm_100f" --to $dialect "100;100f"; done
lowered=-gencode=arch=compute_80,code=sm_86
prints "$lowered" --to nvcc -- "$lowered"
prints "sm_86" -- "$lowered"
has "a cubin from lower PTX is noted" "$err" "__CUDA_ARCH__ 800"
rejects 1 "compiled from compute_80" --to cmake -- "$lowered"

rejects 1 "CUDA 13.0 dropped sm_70; the last toolkit that builds it is 12.9" --toolkit 13.0 Volta
rejects 1 "renamed sm_101 to sm_110" --toolkit 13.0.88 10.1
rejects 1 "the first toolkit that builds it is 12.8" --toolkit 12.4 12.0
rejects 2 "no target is left" --toolkit 13.0 --drop-unsupported Volta
prints "sm_80 compute_80" --toolkit 12.4 --drop-unsupported --ptx highest "3.5 8.0 12.0"
has "what is dropped is named" "$err" "dropped from the list: sm_35 sm_120 compute_120"
prints "sm_35 sm_50 sm_60 sm_70 sm_80 sm_90 compute_90" --toolkit 11.8 all-major
prints "sm_130 compute_130" --toolkit 19.0 130
has "an unknown toolkit is called unknown" "$err" "neither installed nor known"
has "an unknown arch is called unknown" "$err" "knows no toolkit with sm_130"
rejects 1 "dropped sm_70" --toolkit 19.0 Volta
rejects 3 "depend on the toolkit" --toolkit 19.0 every

prints "sm_90 compute_90" 90
is "a sound list draws no remark" "$err" ""
prints "sm_90a compute_90a" 90a
has "PTX for one arch alone is no PTX for future GPUs" "$err" "no PTX for future GPUs"

run archproof archs --coverage "sm_80 compute_86 sm_100a"
table=$(tr -s ' ' <<<"$out")
has "coverage: not at all" "$table" "T4, RTX 20, GTX 16 not at all"
has "coverage: a cubin of the same major" "$table" "RTX 40 cubin sm_80"
has "coverage: JIT" "$table" "H100, H200 JIT compute_86"
has "coverage: an a form on its own arch" "$table" "GB200 cubin sm_100a"
has "coverage: and on no other" "$table" "GB300 JIT compute_86"
has "coverage: future GPUs" "$table" "future GPUs JIT compute_86"
prints "sm_80 compute_80" 80 --require "A100 L4 9.0"
refuses "--require" 1 "does not cover 7.5 (T4" archproof archs 80 --require "T4 A100"

finish
