#!/usr/bin/env bash
# Builds irscope, runs the benchmarks and prints their tables. Leave the machine idle meanwhile.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages build test benchmark
install_onnx_runtime
configure -DBUILD_TESTING=ON
build benchmarks
exec python3 "$root/tests/benchmarks/run.py" "$@"
