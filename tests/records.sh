# shellcheck shell=bash
# Writes made-up results. Each function takes JSON members, which override the defaults by coming later.

run_record() { echo "{\"type\":\"run\",\"format\":1,\"digest\":\"d1\",\"shard\":null,\"gpus\":[]${1:+,$1}}"; }
end_record() { echo '{"type":"end"}'; }

# cell KERNEL TOOLKIT TARGET OUTCOME [MEMBERS]: a cell that did not run.
cell() {
    printf '{"type":"cell","kernel":"%s","toolkit":"%s","cub":"bundled","host_cxx":"gcc-12.2.0","std":"default",' "$1" "$2"
    printf '"flags":"","target":"%s","gpu":null,"outcome":"%s"%s}\n' "$3" "$4" "${5:+,$5}"
}

# ran KERNEL TOOLKIT TARGET OUTCOME [MEMBERS]: a cell that was tried on an H100.
ran() { cell "$1" "$2" "$3" "$4" "\"gpu\":\"H100\",\"gpu_arch\":90${5:+,$5}"; }

# failed KERNEL TOOLKIT TARGET DIAGNOSTIC [MEMBERS]
failed() {
    local text=${4//\"/\\\"}
    cell "$1" "$2" "$3" build-failed "\"diagnostic\":\"${text//$'\n'/\\n}\"${5:+,$5}"
}

# results FILE [MEMBERS]: a whole run, of the cells on standard input.
results() { { run_record "${2:-}" && cat && end_record; } >"$1"; }
