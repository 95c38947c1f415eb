#!/usr/bin/env python3
"""Checks that every #include in app/, views/ and model/ keeps to the order of the folders."""

import re
import sys
from pathlib import Path

# A folder may include those of earlier rows. Its subfolders count as part of it.
ORDER = [
    ["model/core"],
    ["model/registry"],
    ["model/graph"],
    ["model/program"],
    ["model/passes"],
    ["model/document"],
    ["model/layout", "model/analysis"],
    ["model/diff"],
    ["model/verify"],
    ["model/formats/tvm/tensor", "model/formats/tosa", "model/formats/tbe", "model/formats/onnx"],
    ["model/formats/mlir"],
    ["model/formats/tvm/executor"],
    ["model/formats/tvm/json"],
    ["model/formats/tvm/upgrade"],
    ["model/formats/tvm/lift"],
    ["model/formats/tvm/relay"],
    ["model/formats/tvm/relax"],
    ["model/formats/tvm/text", "model/formats/tvm/to_relax", "model/formats/tvm/timings"],
    ["model/formats/marvell"],
    ["model/containers"],
    ["model/catalog"],
    ["views"],
    ["app"],
]
# No other format knows another.
FORMAT_USES = {("marvell", "tvm"), ("mlir", "tosa")}

RANK = {folder: rank for rank, row in enumerate(ORDER) for folder in row}
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<((?:app|views|model)/[^>]+)>)')


def folder_of(path: str) -> str | None:
    if ".." in path.split("/"):
        return None
    return next((folder for folder in RANK if path.startswith(folder + "/")), None)


def format_of(folder: str) -> str | None:
    return folder.split("/")[2] if folder.startswith("model/formats/") else None


def fault(user: str, used: str) -> str | None:
    if user == used:
        return None
    if RANK[used] >= RANK[user]:
        return f"{used} does not come before {user}"
    own, other = format_of(user), format_of(used)
    if other and user == "views":
        return "views know no format"
    if own and other and own != other and (own, other) not in FORMAT_USES:
        return f"the format {own} must not know {other}"
    return None


def faults_in(root: Path, file: Path) -> list[str]:
    name = file.relative_to(root).as_posix()
    user = folder_of(name)
    if user is None:
        return [f"{name}: its folder is missing from ORDER"]
    faults = []
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        match = INCLUDE.match(line)
        header = match and (match[1] or match[2])
        if not header or header.endswith(".moc"):
            continue
        used = folder_of(header)
        cause = fault(user, used) if used else f"{header} is in no folder of ORDER"
        if cause:
            faults.append(f"{name}:{number}: {cause}")
    return faults


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    files = sorted(file for layer in ("app", "views", "model") for file in (root / layer).rglob("*"))
    faults = [each for file in files if file.suffix in (".cpp", ".h") for each in faults_in(root, file)]
    for each in faults:
        print(each, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
