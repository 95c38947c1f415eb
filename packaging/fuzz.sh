#!/usr/bin/env bash
# Usage: fuzz.sh READER [reader|run|all [FLAG...]]
# Fuzzes a reader alone for a million runs, or for ten minutes with the interpreter or with all that lies behind it.
# Readers: ir relay nodes params tosa mlir onnx tbe timings containers operators numpy phrases
# The flags go to libFuzzer. A finding goes to tests/fixtures/findings, where it becomes a test.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

export IRSCOPE_FUZZ_READER=${1:-} IRSCOPE_FUZZ_PART=${2:-reader}
# The seeds are the small files that match a pattern and hold a text. A reader alone gets short inputs, since its time
# grows with their length, and pieces of the longer ones if it reads line by line.
# Few inputs of a strict format survive several changes in a row.
name='*' holding= short=1024 by_lines= depth=5
case $IRSCOPE_FUZZ_READER in
ir) name='*.json' holding='"type_key"|"root_index"' ;;
relay) holding='^(def @|fn |free_var |#\[version|v0\.0\.)' short=512 ;;
nodes) holding='"arg_nodes"|"data_base64"|"p0"' ;;
params) name='*.params' depth=2 ;;
tosa) holding='^....TOSA|_major' ;;
mlir) name='*.mlir' short=512 by_lines=1 ;;
onnx) name='*.onnx' short=512 ;;
tbe) holding='"op_(info|list)"' ;;
timings) holding='us\)|traceEvents' short=512 by_lines=1 ;;
containers) holding='Pass:|IR Dump|^\["[0-9]+", ?"' by_lines=1 ;;
operators) holding='"format_version"' depth=2 ;;
numpy) name='*.np[yz]' depth=2 ;;
phrases) name=none short=128 depth=2 ;;
*) sed -n '2,5s/^# //p' "$0" >&2 && exit 2 ;;
esac
case $IRSCOPE_FUZZ_PART in
reader) length=$short end=-runs=1000000 ;;
run) length=$((4 * short)) by_lines= end=-max_total_time=600 depth=2 ;;
all) length=100000 by_lines= end=-max_total_time=600 ;;
*) sed -n '2,5s/^# //p' "$0" >&2 && exit 2 ;;
esac

install_packages build test sanitizers
cd "$root"
[[ -f build-fuzz/CMakeCache.txt ]] || cmake --preset fuzz >/dev/null
cmake --build --preset fuzz --target fuzzer

inputs=build-fuzz/fuzz/$1-$IRSCOPE_FUZZ_PART
mkdir -p "$inputs"
places=(tests/fixtures)
for place in "$(sed -n 's/^IRSCOPE_SHARED_DIR:PATH=//p' build-fuzz/CMakeCache.txt)/corpus" /usr/share/libonnx-testdata; do
    [[ ! -d $place ]] || places+=("$place")
done
{
    find "${places[@]}" -type f -size "-$((by_lines ? 20000 : length))c" -name "$name" ! -name '*.expect.json' ! -name '*.md' -print0 |
        LC_ALL=C xargs -0r grep -laEZ "$holding" || true
    find tests/fuzz/seeds -size "-$((length + 1))c" -name "$1-*" -print0
} | xargs -0r sha1sum | while read -r sum file; do
    if [[ $by_lines && $file != tests/fuzz/* ]]; then
        split -C 512 "$file" "$inputs/$sum"
    else
        install -m 644 "$file" "$inputs/$sum"
    fi
done

# Stacks of allocations, the search for leaks after a run, and the entropic schedule each take longer than the code
# under test. Leaks are still reported at the end.
export ASAN_OPTIONS=malloc_context_size=0:quarantine_size_mb=2:thread_local_quarantine_size_kb=64:${ASAN_OPTIONS:-}
exec build-fuzz/tests/fuzzer "$inputs" "$end" -max_len="$length" -len_control=0 -mutate_depth="$depth" -entropic=0 -detect_leaks=0 -reload=0 \
    -timeout=25 -malloc_limit_mb=512 -rss_limit_mb=2048 -purge_allocator_interval=-1 -print_funcs=0 -print_final_stats=1 \
    -artifact_prefix="tests/fixtures/findings/$1-" "${@:3}"
