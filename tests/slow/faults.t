#!/bin/bash
# Further faults with real toolkits, GCC and Clang. With a path, it also records their cells there.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/rows.sh
. "$ROOT/tests/rows.sh"

faults=$ROOT/tests/faults
mapfile -t files < <(files_of "$faults")
check_rows "$faults" "${files[@]}"

include=$(dirname "$(realpath "$(nvcc_of 13.0)")")/../targets/$(uname -m)-linux/include
cp "$faults"/*.cpp .
jq -n --arg folder "$include" '$ARGS.positional | map({directory: env.PWD, file: .,
    arguments: ["g++", "-std=c++17", "-I", $folder, "-c", .]})' --args ./*.cpp >compile_commands.json
run archproof build -p compile_commands.json --toolkit 13.0 --host-cxx g++ --host-cxx clang++ -o host.jsonl
is "host files, in GCC's words and Clang's" "$(cells host.jsonl '"\(.kernel) \(.cause)"' | uniq -c | xargs -L1)" \
    "$(sed 's/^/2 /' "$faults/host.txt")"

if (($#)); then
    {
        echo '{"type":"run","format":1}'
        jq -c 'select(.type == "cell") | del(.command, .build, .cause)' ./*.jsonl |
            sed -E 's#[~/][^ "(\\]*/include/#/toolkit/include/#g; s#/[^ "(\\]*/([^ "(/\\]+\.(cu|cpp|ptx|o))#\1#g' | sort
        echo '{"type":"end"}'
    } >"$1"
fi
finish
