#!/usr/bin/env bash
# Builds the Debian package, validates it, installs it, does the main job with it outside the checkout, and removes it.
set -euo pipefail
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

install_packages build test package
configure
build irscope
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
cpack --config "$root/build/CPackConfig.cmake" -B . >&2
lintian --allow-root --fail-on error irscope_*.deb

as_root apt-get install -qq -y --reinstall ./irscope_*.deb >&2
trap 'as_root apt-get remove -qq -y irscope >&2; rm -rf "$folder"' EXIT
desktop-file-validate /usr/share/applications/irscope.desktop
appstreamcli validate --no-net /usr/share/metainfo/local.irscope.irscope.metainfo.xml

cp "$root/resources/samples/small_cnn_0.6.json" old.json
/usr/bin/irscope upgrade old.json --to 0.9 -o new.json >/dev/null
python3 "$root/tests/tools/tvm_check.py" new.json --release 0.9 --same-as "$root/tests/fixtures/ir/small_cnn_0.9.json"
/usr/bin/irscope convert old.json --to onnx -o new.onnx >/dev/null
/usr/bin/irscope verify old.json new.onnx
/usr/bin/irscope render new.json -o new.png

source /usr/share/bash-completion/completions/irscope
COMP_WORDS=(irscope upgrade --fo) COMP_CWORD=2
_irscope /usr/bin/irscope
[[ ${COMPREPLY[*]} == --force ]]
echo "The package passed."
