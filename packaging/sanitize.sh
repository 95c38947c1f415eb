#!/usr/bin/env bash
# Runs the tests under the address and undefined-behaviour sanitizers. Arguments go to ctest.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages build test sanitizers
cd "$root"
cmake --preset sanitizers >/dev/null
cmake --build --preset sanitizers --parallel "$(nproc)"
ctest --preset sanitizers --parallel "$(nproc)" "$@"
