#!/usr/bin/env bash
# Usage: fuzz.sh ir|relay|nodes|tosa|mlir|onnx|tbe|timings|containers|operators [SECONDS [reader|run|all [FLAG...]]]
# Fuzzes one reader: alone, with the interpreter, or with all that lies behind it. The flags go to libFuzzer.
# A finding goes to tests/fixtures/findings, where it becomes a test.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

fixtures=$root/tests/fixtures
case ${1:-} in
ir) seeds=("$fixtures"/{ir,marvell,relax,relay} "$fixtures/upgrade/small_cnn_0.6.json") holding=type_key\\\|root_index ;;
relay) seeds=("$fixtures/relay_text") holding=% ;;
nodes) seeds=("$fixtures"/{executor,marvell}) holding=arg_nodes\\\|data_base64\\\|p0 ;;
tosa) seeds=("$fixtures/tosa") holding=^....TOSA\\\|_major ;;
onnx) seeds=("$fixtures"/onnx/{,run/}*.onnx) holding=main ;;
mlir) seeds=("$fixtures/mlir") holding=func\\\|module ;;
tbe) seeds=("$fixtures/tbe/kernels") holding=op_ ;;
timings) seeds=("$fixtures/timings") holding=us\)\\\|traceEvents ;;
containers) seeds=("$fixtures/containers") holding=ustar\\\|Pass:\\\|Dump\\\|^\\[ ;;
operators) seeds=("$fixtures/operators") holding=format_version ;;
*) sed -n '2,4s/^# //p' "$0" >&2 && exit 2 ;;
esac

install_packages build test sanitizers
cd "$root"
cmake --preset fuzz >/dev/null
cmake --build --preset fuzz --target fuzzer
inputs=build-fuzz/fuzz/$1
mkdir -p "$inputs" "$fixtures/findings"
find "${seeds[@]}" -type f -size -100k ! -name '*.expect*' -exec grep -qa "$holding" {} \; -exec cp --backup=numbered {} "$inputs" \;
# The entropic schedule takes five times as long as the code under test.
IRSCOPE_FUZZ_PART=${3:-all} exec build-fuzz/tests/fuzzer "$inputs" -max_total_time="${2:-600}" -timeout=25 -max_len=100000 -len_control=0 -entropic=0 \
    -artifact_prefix="$fixtures/findings/$1-" "${@:4}"
