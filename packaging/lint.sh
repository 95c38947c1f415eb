#!/usr/bin/env bash
# Runs clang-format, clang-tidy, mypy and the check of the layers on the given files, or on all. --format rewrites instead.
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
python3 packaging/check_layers.py

# clang-tidy parses the units that the build does, so it meets each file once. The largest go
# first, so that no core is left waiting at the end.
units() {
    local unit
    local -a sources
    grep -oP '"file": "\K[^"]+' build/compile_commands.json | grep -vE '/(cmake_pch|mocs_compilation|qrc_)' | sort -u |
        while read -r unit; do
            sources=("$unit")
            [[ $unit != */Unity/* ]] || mapfile -t sources < <(grep -oP '^#include "\K[^"]+' "$unit")
            if printf '%s\n' "${sources[@]}" | grep -qFf <(matching '\.cpp$'); then
                echo "$(cat "${sources[@]}" | wc -c) $unit"
            fi
        done | sort -rn | cut -d ' ' -f 2-
}
# Without GCC's precompiled headers, which clang cannot read, and without the flags that only GCC knows.
mkdir -p build/lint
sed -E 's/ -Winvalid-pch -include [^ ]+//; s/ -Wno-subobject-linkage --param=[^ ]+//' build/compile_commands.json >build/lint/compile_commands.json
units | xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build/lint --config-file .clang-tidy --quiet 2>&1 \
    | { grep -Ev '^[0-9]+ warnings? generated\.$' || true; }
echo "Lint passed."
