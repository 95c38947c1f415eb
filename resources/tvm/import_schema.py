#!/usr/bin/env python3
"""Stores whole TVM schemas as differences from the release before, in schema/ beside this script.

    import_schema.py 0.6.json 0.7.json ...

Give consecutive releases of one JSON layout, oldest first. The first is stored whole unless it is
stored already, so adding a release takes its schema and its predecessor's.
"""
import json
import sys
from pathlib import Path
from typing import Any

Schema = dict[str, Any]
FOLDER = Path(__file__).resolve().parent / "schema"


def release_of(schema: Schema) -> str:
    return ".".join(schema["release"].split(".")[:2])


def tables_of(schema: Schema) -> dict[str, Schema]:
    """Fields become lists, since their order matters and a JSON object has none."""
    return {
        "leaf_types": {name: True for name in schema.get("leaf_types", [])},
        "type_relations": {name: True for name in schema.get("type_relations", [])},
        "types": {name: [{"name": field, **facts} for field, facts in fields.items()]
                  for name, fields in schema.get("types", {}).items()},
        "operators": schema.get("operators", {}),
        "bases": schema.get("bases", {}),
    }


def difference(old: Schema, new: Schema) -> str:
    """One line for each entry that is new or changed, and null for each that is gone."""
    parts = [f'"release": "{release_of(new)}"', f'"base": {json.dumps(release_of(old) if old else None)}']
    before = tables_of(old)
    for table, after in tables_of(new).items():
        names = sorted(name for name in {*before[table], *after} if before[table].get(name) != after.get(name))
        lines = [f"\n  {json.dumps(name)}: {json.dumps(after.get(name), separators=(',', ':'))}" for name in names]
        parts.append(f'"{table}": {{{",".join(lines)}\n}}')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def main(paths: list[str]) -> None:
    previous: Schema = {}
    for path in paths:
        schema = json.loads(Path(path).read_text(encoding="utf-8"))
        target = FOLDER / f"{release_of(schema)}.json"
        if previous or not target.exists():
            target.write_text(difference(previous, schema), encoding="utf-8")
        previous = schema


if __name__ == "__main__":
    main(sys.argv[1:])
