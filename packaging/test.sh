#!/usr/bin/env bash
# Builds everything and runs every test. It needs no display. Arguments go to ctest.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages build test
configure -DBUILD_TESTING=ON
build all
cd "$root/build"
ctest --parallel "$(nproc)" --output-on-failure "$@"
# CTest calls a program passed even if it skipped some of its cases.
grep -h '^SKIP' Testing/Temporary/LastTest.log | sed -E 's/^SKIP *: /Skipped: /' || true
