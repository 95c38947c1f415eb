#!/usr/bin/env bash
# Builds irscope and starts it with the given arguments, or with a sample.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages build
[[ -f $root/build/build.ninja ]] || configure -DBUILD_TESTING=OFF
build irscope

irscope=$root/build/irscope
sample=:/samples/small_cnn_0.6.json # the built-in copy, which Save cannot overwrite
if (($#)); then
    exec "$irscope" "$@"
elif [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
    exec "$irscope" "$sample"
fi

upgraded=$root/build/demo/small_cnn_0.19.json
picture=$root/build/demo/small_cnn.svg
echo "There is no display, so here is the command line, on a small network saved by TVM 0.6."
"$irscope" upgrade "$sample" -o "$upgraded" --force
"$irscope" render "$upgraded" -o "$picture" --force
echo
echo "The upgraded model: $upgraded"
echo "Its picture:        $picture"
