#!/usr/bin/env bash
# Runs clang-format, clang-tidy and mypy on the given files, or on all. --format rewrites instead.
# clang-tidy reads build/, so the files must have been built.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

format_flags=(--dry-run --Werror)
if [[ ${1:-} == --format ]]; then
    format_flags=(-i)
    shift
fi

matching() { printf '%s\n' "${files[@]}" | grep -E "$1" || true; }

files=("$@")
((${#files[@]})) || mapfile -t files < <(find app model packaging resources tests views -type f | sort)

matching '\.(cpp|h)$' | xargs -r clang-format "${format_flags[@]}"
[[ ${format_flags[0]} != -i ]] || exit 0
matching '\.py$' | xargs -r mypy --strict --cache-dir build/mypy
# Without GCC's precompiled headers, which clang cannot read and which would hide a missing include.
mkdir -p build/lint
sed -E 's/ -Winvalid-pch -include [^ ]+//' build/compile_commands.json >build/lint/compile_commands.json
matching '\.cpp$' | xargs -r -n 1 -P "$(nproc)" clang-tidy -p build/lint --quiet 2>&1 \
    | { grep -Ev '^[0-9]+ warnings? generated\.$' || true; }
echo "Lint passed."
