#!/usr/bin/env bash
# Builds irscope, runs the benchmarks and prints their tables. Leave the machine idle meanwhile.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages build test benchmark
if [[ ! -d $root/build/onnxruntime ]] && command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$root/build/onnxruntime" -c conda-forge 'onnxruntime=*=*cpu*' onnx numpy >&2
fi
configure -DBUILD_TESTING=ON
build benchmarks
exec python3 "$root/tests/benchmarks/run.py" "$@"
