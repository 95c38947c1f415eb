# shellcheck shell=bash
# Shared by the scripts beside it. Set-up talks on standard error, so that standard output is irscope's own.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs what packages.txt lists for the given purposes and the machine lacks.
install_packages() {
    local purpose package
    local -a missing=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian: install what $root/packaging/packages.txt lists yourself." >&2
        return
    fi
    while read -r purpose package; do
        if [[ " $* " == *" $purpose "* && $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done <"$root/packaging/packages.txt"
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq >&2
    if [[ " ${missing[*]} " == *" mlir-22-tools "* ]] && ! apt-cache show mlir-22-tools &>/dev/null; then
        echo "mlir-22-tools is in bookworm-security, which apt does not use here. The tests that need it will skip." >&2
        mapfile -t missing < <(printf '%s\n' "${missing[@]}" | grep -vx mlir-22-tools)
    fi
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# conda-forge's CPU build, which judges the ONNX export and is the peer of a benchmark.
install_onnx_runtime() {
    if [[ -x $root/build/onnxruntime/bin/python ]]; then
        return
    elif command -v micromamba >/dev/null; then
        micromamba create -q -y -p "$root/build/onnxruntime" -c conda-forge 'onnxruntime=*=*cpu*' onnx numpy >&2
    else
        echo "micromamba is not installed, so neither is ONNX Runtime. What needs it will skip." >&2
    fi
}

# Configures build/ with the given CMake options, and keeps the choices made there before.
configure() {
    if [[ ! -f $root/build/CMakeCache.txt ]]; then
        cmake -S "$root" --preset release "$@" >&2
    else
        cmake -S "$root" -B "$root/build" "$@" >/dev/null
    fi
}

build() {
    cmake --build "$root/build" --parallel "$(nproc)" --target "$@" >&2
}

stage_times=()

# Runs a command, and prints its time under the given name.
stage() {
    local name=$1 start=$SECONDS
    shift
    "$@"
    stage_times+=("$(printf '%-20s %4d s' "$name" $((SECONDS - start)))")
    echo "${stage_times[-1]}"
}

print_stages() {
    echo
    printf '%s\n' "${stage_times[@]}" "$(printf '%-20s %4d s' "In all" $SECONDS)"
}
