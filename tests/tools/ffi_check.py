#!/usr/bin/env python3
"""Tells whether TVM 0.26 would load an IR JSON file without losing a field, without TVM.

    ffi_check.py FILE [--same-as TWIN]
    ffi_check.py --batch    reads lines of ["FILE", "0.26", "TWIN or empty"]

It shares no code with irscope. ffi_tables.json is what TVM 0.26 lists of itself by reflection, less what is not read here.
Stricter than the loader, which takes extra fields, forward indices, stray nulls and any attributes
on a call, and silently drops a value of the wrong type. Types are not inferred and scopes are not checked.
With --same-as, the file must also equal TWIN in everything but variable names and spans.
Exit status: 0 passes, 1 does not (reasons on standard output).
"""
import argparse
import base64
import json
import math
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
SCHEMA = json.loads(Path(__file__).with_name("ffi_tables.json").read_text())
TYPES, BASES, OPERATORS = SCHEMA["types"], SCHEMA["bases"], SCHEMA["operators"]
LISTS, MAPS = {"ffi.Array", "ffi.List"}, {"ffi.Map", "ffi.Dict"}
VARIABLES = {"ir.Var", "relax.expr.DataflowVar"}
ENV_FUNCS = {"tvm.relax.type.infer_by_ty_args", "tvm.relax.type.infer_view_ty"}
DTYPE = r"|void|handle|(bool|(u?int|b?float)\d*|float[468]_e\dm\d(b11)?(fn|fnuz|fnu)?)(x(vscalex)?\d+)?"
MAY_BE_NULL = {"span", "attrs", "dom", "target", "source_name"}  # elsewhere a null may load, but is never meant
SPELLINGS = {"std::string": "ffi.String", "dtype": "DataType"}
# Derived from other fields, or positions in a source text.
SKIPPED = {("ir.GlobalVar", "ty"), ("tirx.PrimFunc", "ty"), ("ir.IRModule", "source_map")}


def is_tensor(text: str) -> bool:
    try:
        raw = base64.b64decode(text, validate=True)
        magic, _, device, _, rank, code, bits, lanes = struct.unpack_from("<QQiiiBBH", raw)
        *shape, size = struct.unpack_from(f"<{rank + 1}q", raw, 32)
    except (ValueError, struct.error):
        return False
    return (magic == 0xDD5E40F096B4A13F and device == 1 and (code, bits) != (1, 1)
            and size == len(raw) - 40 - 8 * rank == math.prod(shape) * ((bits * lanes + 7) // 8))


def is_literal(kind: str, value: Any) -> bool:
    """Whether a JSON value can stand as an inline field, or as the data of a leaf, of this kind."""
    if kind == "int":
        return type(value) is int and -2**63 <= value < 2**63
    if kind in ("bool", "float"):
        return type(value) in {"bool": (bool,), "float": (int, float)}[kind]
    if kind in ("ffi.Shape", "Device"):
        return isinstance(value, list) and all(type(v) is int for v in value) and (kind != "Device" or len(value) == 2)
    if not isinstance(value, str):
        return False
    if kind in ("dtype", "DataType"):
        return bool(re.fullmatch(DTYPE, value))
    if kind == "ffi.Tensor":
        return is_tensor(value)
    return value in {"ir.Op": OPERATORS, "ir.EnvFunc": ENV_FUNCS}.get(kind, [value])


def record_faults(index: int, node: Record) -> Iterator[str]:
    key, data, targets = node["type"], node.get("data"), []
    if key in LISTS | MAPS:
        if not isinstance(data, list) or (key in MAPS and len(data) % 2):
            yield "data must list indices, in pairs for a map"
        else:
            targets = data
    elif key in TYPES:
        if not isinstance(data, dict) or data.keys() != TYPES[key].keys():
            yield f"the fields must be exactly {list(TYPES[key])}"
            return
        for name, field in TYPES[key].items():
            if field["kind"] == "ref":
                targets.append(data[name])
            elif not is_literal(field["kind"], data[name]):
                yield f"{name} is {data[name]!r}, not of kind {field['kind']}"
    elif key in ("int", "bool", "float", "DataType", "Device", "ffi.String", "ffi.Bytes", "ffi.Shape", *SCHEMA["leaf_types"]):
        if not is_literal(key, data):
            yield f"{str(data)[:60]!r} is not valid here"
    elif key != "None":
        yield "the type does not exist in this release"
    for target in targets:
        if type(target) is not int or not 0 <= target < index:
            yield f"{target!r} is not the index of an earlier record"


def fits(nodes: list[Record], index: int, declared: str, ty: str | None = None) -> bool:
    key = nodes[index]["type"]
    data: Any = nodes[index].get("data")
    head, _, inner = declared.removesuffix(">").partition("<")
    if head == "Optional":
        return key == "None" or fits(nodes, index, inner, ty)
    if head in LISTS:
        return key in LISTS and all(fits(nodes, item, inner or "Any", ty) for item in data)
    if head in MAPS:
        parts = (inner or "Any,Any").split(",", 1)
        return key in MAPS and all(fits(nodes, item, parts[place % 2]) for place, item in enumerate(data))
    if head == "ffi.Object":
        return key not in ("None", "int", "bool", "float", "DataType", "Device")
    if ty and not (isinstance(data, dict) and "ty" in data and nodes[data["ty"]]["type"] == ty):
        return False
    while key and key != SPELLINGS.get(head, head):
        key = BASES.get(key)
    return head == "Any" or bool(key)


def type_faults(nodes: list[Record], node: Record) -> Iterator[str]:
    data: Any = node.get("data")
    for name, field in TYPES.get(node["type"], {}).items():
        if field["kind"] != "ref" or (field.get("nullable") and name in MAY_BE_NULL and nodes[data[name]]["type"] == "None"):
            continue
        if not fits(nodes, data[name], field["declared"], field.get("ty")):
            wanted = field["declared"] + (f" with a ty of {field['ty']}" if "ty" in field else "")
            yield f"{name} must be {wanted}; record {data[name]} ({nodes[data[name]]['type']}) is not"
    if node["type"] == "ir.Call" and nodes[data["op"]]["type"] == "ir.Op":
        name, given = nodes[data["op"]]["data"], nodes[data["attrs"]]["type"]
        wanted = OPERATORS[name].get("attrs_seen", OPERATORS[name]["attrs_type"])
        if wanted and given != wanted:
            yield f"{name} needs {wanted}, has {given}"


def load_faults(doc: Any) -> list[str]:
    nodes = doc.get("nodes") if isinstance(doc, dict) else None
    if not isinstance(nodes, list) or not all(isinstance(n, dict) and isinstance(n.get("type"), str) for n in nodes):
        return ["nodes must be a list of records, each with a type"]
    if type(doc.get("root_index")) is not int or not 0 <= doc["root_index"] < len(nodes):
        return ["root_index must be the index of a record"]
    if "attrs" in doc and "metadata" not in doc:
        return ["attrs without metadata is taken for the old layout"]
    return ([f"node {i} ({n['type']}): {fault}" for i, n in enumerate(nodes) for fault in record_faults(i, n)]
            or [f"node {i} ({n['type']}): {fault}" for i, n in enumerate(nodes) for fault in type_faults(nodes, n)])


def entries(nodes: list[Record], node: Record) -> dict[str, int]:
    """A map's value indices by the text of the key, or by the name of a global variable."""
    keys = [nodes[key].get("data") for key in node["data"][::2]]
    names = [nodes[k["name_hint"]]["data"] if isinstance(k, dict) and "name_hint" in k else k for k in keys]
    return dict(zip(map(str, names), node["data"][1::2]))


def differences(ours: Record, twin: Record) -> Iterator[str]:
    left, right = ours["nodes"], twin["nodes"]
    seen: set[tuple[int, int, str]] = set()
    paired: dict[tuple[str, str, int], int] = {}
    pending = [(ours["root_index"], twin["root_index"], "root", "")]
    while pending:
        a, b, where, scope = pending.pop()  # variables are paired afresh in each global function
        if (a, b, scope) in seen:
            continue
        seen.add((a, b, scope))
        key, x, y, here = left[a]["type"], left[a].get("data"), right[b].get("data"), f"node {a} as {where}"
        if key != right[b]["type"]:
            yield f"{here}: {key}, the twin has {right[b]['type']}"
        elif key in VARIABLES and (paired.setdefault((scope, "ours", a), b) != b or paired.setdefault((scope, "twin", b), a) != a):
            yield f"{here}: the twin uses another variable"
        elif key in LISTS:
            if len(x) != len(y):
                yield f"{here}: {len(x)} items, the twin has {len(y)}"
            pending += [(p, q, where, scope) for p, q in zip(x, y)]
        elif key in MAPS:
            mine, theirs = entries(left, left[a]), entries(right, right[b])
            if mine.keys() != theirs.keys():
                yield f"{here}: keys {sorted(mine)}, the twin has {sorted(theirs)}"
            pending += [(mine[name], theirs[name], name, scope or name) for name in mine if name in theirs]
        elif key in TYPES:
            for name, field in TYPES[key].items():
                if field.get("incidental") or name == "span" or (key, name) in SKIPPED:
                    continue
                if field["kind"] == "ref":
                    pending.append((x[name], y[name], f"{key}.{name}", scope))
                elif x[name] != y[name] and str(x[name]) != str(y[name]):  # NaN equals NaN
                    yield f"node {a}: {key}.{name} is {x[name]!r}, the twin has {y[name]!r}"
        elif x != y and str(x) != str(y):
            yield f"{here}: {str(x)[:60]!r}, the twin has {str(y)[:60]!r}"


def faults_of(file: str, twin: str) -> list[str]:
    try:
        docs = [json.loads(Path(path).read_text(encoding="utf-8")) for path in (file, twin) if path]
    except (OSError, ValueError) as error:
        return [f"unreadable: {error}"]
    faults = load_faults(docs[0])
    if twin and not faults:
        faults = [f"twin: {fault}" for fault in load_faults(docs[1])] or list(differences(*docs))
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", nargs="?", default="")
    parser.add_argument("--same-as", default="")
    parser.add_argument("--batch", action="store_true")
    args = parser.parse_args()
    jobs = [json.loads(line) for line in sys.stdin] if args.batch else [(args.file, "0.26", args.same_as)]
    passed = 0
    for file, _, twin in jobs:
        faults = faults_of(file, twin)
        passed += not faults
        for fault in faults[:5]:
            print(f"{file}: {fault}")
    print(f"{passed} of {len(jobs)} pass")
    return 0 if passed == len(jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
