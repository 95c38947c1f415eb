#!/usr/bin/env python3
"""Tells whether a TVM release would load an IR JSON file, without TVM
and without any code or table of irscope's.

    tvm_check.py FILE [--release 0.9] [--same-as TWIN]
    tvm_check.py --batch < JOBS

The release defaults to the one the file names. With --same-as, the file must
also describe the same program as TWIN, a file that this release wrote itself.
With --batch, each line of standard input is one job, the JSON array
[FILE, RELEASE, TWIN or ""], and each reason is printed after its file's name.
Exit status: 0 passes, 1 does not (reasons on standard output).
"""
import argparse
import base64
import functools
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

TABLES = Path(__file__).with_name("tvm_tables.json")
CHECKABLE = [f"0.{minor}" for minor in range(7, 20)]
TOP_KEYS = {"root", "nodes", "b64ndarrays", "attrs"}
NODE_KEYS = {"type_key", "repr_str", "repr_b64", "attrs", "keys", "data"}
CONTAINERS = {"Array", "Map"}
SCALARS = {
    "int": r"-?\d+",
    "bool": r"[01]",
    "float": r"-?(inf|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)",
    "dtype": r"|bool|handle|void|(u?int|float|bfloat|e\dm\d_float)\d*(x\d+)?",
    "ref": r"\d+",
    "tensor": r"\d+",
}
# Not part of the program: positions, cached types, and lookup tables that mirror other fields.
INCIDENTAL = {"span", "_checked_type_", "source_map", "global_var_map_", "global_type_var_map_",
              "virtual_device_", "global_infos"}
INFERRED = {("relay.Call", "type_args"), ("tir.Var", "type_annotation")}
PASS_NOTES = {"hash", "relay.reshape_only"}  # later fusion passes leave these on a function
BINDERS = {"relay.Var", "tir.Var", "tir.SizeVar", "TypeVar"}


@functools.cache
def schema_of(release: str) -> Json:
    minor = int(release.split(".")[1])
    schema: Json = {"release": release}
    for table, names in json.loads(TABLES.read_bytes()).items():
        schema[table] = {name: entry for name, runs in names.items() for run, entry in runs.items()
                         if int(run.split("-")[0]) <= minor <= int(run.split("-")[1])}
    schema["types"] = {name: dict(field.split(":") for field in fields.split())
                       for name, fields in schema["types"].items()}
    return schema


def references(node: Json, schema: Json) -> list[int]:
    fields = schema["types"].get(node.get("type_key", ""), {})
    attrs = node.get("attrs", {})
    return list(node.get("data", [])) + [int(attrs[name]) for name, kind in fields.items() if kind == "ref"]


def record_faults(doc: Json, schema: Json) -> Iterator[str]:
    count = len(doc["nodes"])
    for index, node in enumerate(doc["nodes"]):
        key, attrs = node.get("type_key", ""), node.get("attrs", {})
        where = f"node {index} ({key})"
        if set(node) - NODE_KEYS:
            yield f"{where}: unknown key {sorted(set(node) - NODE_KEYS)}"
        if not all(isinstance(value, str) for value in attrs.values()):
            yield f"{where}: every field value must be a JSON string"
        elif any(not 0 <= item < count for item in node.get("data", [])):
            yield f"{where}: data points outside the table"
        elif key == "Op" and node.get("repr_str") not in schema["operators"]:
            yield f"{where}: operator {node.get('repr_str')} does not exist in this release"
        elif key == "EnvFunc" and node.get("repr_str") not in schema["type_relations"]:
            yield f"{where}: function {node.get('repr_str')} does not exist in this release"
        elif key in schema["types"]:
            for name, kind in schema["types"][key].items():
                limit = {"ref": count, "tensor": len(doc.get("b64ndarrays", []))}.get(kind)
                if name not in attrs:
                    yield f"{where}: field {name} is missing"
                elif kind in SCALARS and not re.fullmatch(SCALARS[kind], attrs[name]):
                    yield f"{where}: field {name} is {attrs[name]!r}, not of kind {kind}"
                elif limit is not None and int(attrs[name]) >= limit:
                    yield f"{where}: field {name} points outside its table"
        elif key and key not in CONTAINERS and key not in schema["leaf_types"]:
            yield f"{where}: type does not exist in this release"


def structure_faults(doc: Json, schema: Json) -> Iterator[str]:
    nodes = doc["nodes"]
    edges = [references(node, schema) for node in nodes]
    incoming = [0] * len(nodes)
    for targets in edges:
        for target in targets:
            incoming[target] += 1
    order = [index for index, count in enumerate(incoming) if not count]
    for index in order:
        for target in edges[index]:
            incoming[target] -= 1
            if not incoming[target]:
                order.append(target)
    if len(order) != len(nodes):
        yield "the references form a cycle"
    for index, node in enumerate(nodes):
        key, attrs = node.get("type_key"), node.get("attrs", {})
        if key in ("IRModule", "relay.Function", "tir.PrimFunc") and int(schema["release"].split(".")[1]) >= 16:
            if nodes[int(attrs["attrs"])].get("type_key") != "DictAttrs":
                yield f"node {index} ({key}): compiling needs a DictAttrs, not null"
        if key == "relay.attrs.SplitAttrs" and "runtime.BoxInt" in schema["leaf_types"]:
            value = nodes[int(attrs["indices_or_sections"])]
            items = [nodes[item] for item in value.get("data", [])] if value["type_key"] == "Array" else [value]
            if any(item["type_key"] != "runtime.BoxInt" for item in items):
                yield f"node {index} ({key}): this release wants runtime.BoxInt, not IntImm"
        if key == "relay.Call" and nodes[int(attrs["op"])].get("type_key") == "Op":
            name = nodes[int(attrs["op"])]["repr_str"]
            wanted, given = schema["operators"][name], len(nodes[int(attrs["args"])].get("data", []))
            if wanted not in (-1, given):
                yield f"node {index}: {name} takes {wanted} arguments, has {given}"


def load_faults(text: str, doc: Json, schema: Json) -> list[str]:
    if re.search(r'\\[^rnt"]', text.replace("\\\\", "")):
        return ["TVM reads no string escape but \\r \\n \\t \\\" and \\\\"]
    if set(doc) - TOP_KEYS:
        return [f"unknown top-level key {sorted(set(doc) - TOP_KEYS)}"]
    if not 0 <= doc["root"] < len(doc["nodes"]):
        return ["root points outside the table"]
    return list(record_faults(doc, schema)) or list(structure_faults(doc, schema))


def plain(doc: Json, index: int) -> Any:
    """A literal (number, text, list of literals, empty table) as a Python value, else Ellipsis."""
    node = doc["nodes"][index]
    key = node.get("type_key", "")
    if not key or (key == "Map" and not node.get("data")):
        return None
    if key == "DictAttrs":
        return plain(doc, int(node["attrs"]["__dict__"]))
    if key in ("IntImm", "FloatImm"):
        return float(node["attrs"]["value"])
    if key in ("runtime.BoxInt", "runtime.BoxBool", "runtime.BoxFloat"):
        return float({"true": 1, "false": 0}.get(node["repr_str"], node["repr_str"]))
    if key == "runtime.String":
        return node.get("repr_str") or base64.b64decode(node.get("repr_b64", ""))[8:].decode(errors="replace")
    if key == "Array":
        items = [plain(doc, item) for item in node.get("data", [])]
        return ... if ... in items else items or None
    return ...


def entries(doc: Json, node: Json) -> dict[Any, tuple[int, int]]:
    """A Map's (key, value) indices by key name; the order in a file is arbitrary."""
    if "keys" in node:
        return {name: (0, value) for name, value in zip(node["keys"], node["data"]) if name not in PASS_NOTES}
    result = {}
    for key, value in zip(node.get("data", [])[::2], node.get("data", [])[1::2]):
        attrs = doc["nodes"][key]["attrs"]
        result[plain(doc, int(attrs.get("name_hint") or attrs["name"]))] = (key, value)
    return result


def differences(ours: Json, twin: Json, schema: Json) -> Iterator[str]:
    seen: set[tuple[int, int, str]] = set()
    bound: dict[int, int] = {}
    pending = [(ours["root"], twin["root"], "root")]
    while pending:
        a, b, where = pending.pop()
        if (a, b, where) in seen:
            continue
        seen.add((a, b, where))
        left, right = plain(ours, a), plain(twin, b)
        x, y = ours["nodes"][a], twin["nodes"][b]
        key = x.get("type_key")
        if left is not ... and right is not ...:
            if left != right:
                yield f"node {a} as {where}: {left!r}, the twin has {right!r}"
        elif key != y.get("type_key") or x.get("repr_str") != y.get("repr_str"):
            yield f"node {a} as {where}: {key} {x.get('repr_str', '')}, the twin has {y.get('type_key')} {y.get('repr_str', '')}"
        elif key in BINDERS and bound.setdefault(b, a) != a:
            yield f"node {a} as {where}: one variable in the twin, two here"
        elif key == "Array" and len(x.get("data", [])) != len(y.get("data", [])):
            yield f"node {a} as {where}: {len(x.get('data', []))} items, the twin has {len(y.get('data', []))}"
        elif key == "Array":
            pending += [(p, q, where) for p, q in zip(x["data"], y["data"])]
        elif key == "Map":
            mine, theirs = entries(ours, x), entries(twin, y)
            if mine.keys() != theirs.keys():
                yield f"node {a} as {where}: keys {sorted(mine)}, the twin has {sorted(theirs)}"
            else:
                pending += [(p, q, where) for name in mine for p, q in zip(mine[name], theirs[name])]
        for name, kind in schema["types"].get(key, {}).items() if key == y.get("type_key") and left is ... else ():
            if name in INCIDENTAL or (key, name) in INFERRED:
                continue
            p, q = x["attrs"][name], y["attrs"][name]
            if kind == "ref":
                pending.append((int(p), int(q), f"{key}.{name}"))
                continue
            if kind == "tensor":
                p, q = ours["b64ndarrays"][int(p)], twin["b64ndarrays"][int(q)]
            elif kind == "float" and float(p) in (float(q), float(f"{float(q):.6g}")):
                continue  # until 0.7, TVM wrote six digits
            elif kind == "dtype":
                p, q = ("" if value in ("handle", "void") else value for value in (p, q))
            elif name == "compute_dtype" and (p, q) == ("int64", "None"):
                continue  # an upgrade keeps the old arithmetic, where a twin takes its release's default
            if p != q:
                yield f"node {a}: {key}.{name} is {p[:40]!r}, the twin has {q[:40]!r}"


def check(file: str, release: str | None, twin: str | None) -> tuple[str, list[str]]:
    """The release that was checked for, and the first faults."""
    text = Path(file).read_text(encoding="utf-8")
    doc = json.loads(text)
    release = release or ".".join(doc["attrs"]["tvm_version"].split(".")[:2])
    if release not in CHECKABLE:
        raise ValueError(f"release {release} cannot be checked")
    schema = schema_of(release)
    faults = load_faults(text, doc, schema)
    if twin and not faults:
        faults = list(differences(doc, json.loads(Path(twin).read_text(encoding="utf-8")), schema))
    return release, faults[:20]


def run_batch() -> int:
    jobs = [json.loads(line) for line in sys.stdin]
    failures = 0
    for file, release, twin in jobs:
        faults = check(file, release, twin)[1]
        failures += bool(faults)
        for fault in faults:
            print(f"{file}: {fault}")
    print(f"{len(jobs) - failures} of {len(jobs)} pass")
    return 1 if failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?")
    source.add_argument("--batch", action="store_true")
    parser.add_argument("--release", choices=CHECKABLE)
    parser.add_argument("--same-as")
    args = parser.parse_args()
    if args.batch:
        return run_batch()
    try:
        release, faults = check(args.file, args.release, args.same_as)
    except ValueError as error:
        parser.error(str(error))
    print("\n".join(faults) if faults else f"passes for TVM {release}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
