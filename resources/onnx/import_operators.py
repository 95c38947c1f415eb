#!/usr/bin/env python3
"""Writes operators.json beside this script, from the schemas of the onnx package that is installed.

irscope runs every version that the table lists. So read what a new version changes, and adapt the operator's lifting,
before you keep the new table.
"""
import importlib
import json
from operator import attrgetter
from pathlib import Path
from typing import Any

onnx: Any = importlib.import_module("onnx")
MARKS = {"Single": "", "Optional": "?", "Variadic": "*"}


def default_of(attribute: Any) -> Any:
    if not attribute.default_value.name:
        return None
    value = onnx.helper.get_attribute_value(attribute.default_value)
    if isinstance(value, list):
        return [item.decode() if isinstance(item, bytes) else item for item in value]
    return value.decode() if isinstance(value, bytes) else value


def signature_of(schema: Any) -> dict[str, Any]:
    return {
        "inputs": [each.name + MARKS[each.option.name] for each in schema.inputs],
        "outputs": -1 if schema.max_output > 100 else schema.max_output,
        "attributes": {name: default_of(each) for name, each in sorted(schema.attributes.items())},
        "required": sorted(name for name, each in schema.attributes.items() if each.required),
    }


def main() -> None:
    """A version lists only what differs from the one before."""
    schemas = [schema for schema in onnx.defs.get_all_schemas_with_history() if schema.domain == ""]
    lines = []
    for name in sorted({schema.name for schema in schemas}):
        versions = []
        before: dict[str, Any] = {"inputs": [], "outputs": 1, "attributes": {}, "required": []}
        for schema in sorted((each for each in schemas if each.name == name), key=attrgetter("since_version")):
            signature = signature_of(schema)
            versions.append({"since": schema.since_version} | {k: v for k, v in signature.items() if v != before[k]})
            before = signature
        lines.append(f"  {json.dumps(name)}: {json.dumps(versions)}")
    head = f'{{\n"newest_opset": {onnx.defs.onnx_opset_version()},\n"operators": {{\n'
    Path(__file__).with_name("operators.json").write_text(head + ",\n".join(lines) + "\n}\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
