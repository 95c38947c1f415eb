#!/usr/bin/env bash
# Runs the tests under the address and undefined-behaviour sanitizers, or with --threads under the thread sanitizer.
# Other arguments go to ctest.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

preset=sanitizers
if [[ ${1:-} == --threads ]]; then
    preset=threads
    shift
fi

install_packages build test sanitizers
cd "$root"
cmake --preset "$preset" >/dev/null
cmake --build --preset "$preset" --parallel "$(nproc)"
ctest --preset "$preset" --parallel "$(nproc)" "$@"
