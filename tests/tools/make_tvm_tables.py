#!/usr/bin/env python3
"""Writes tvm_tables.json, from which tvm_check.py knows each release, beside this script.

    make_tvm_tables.py FOLDER

FOLDER holds 0.7.json to 0.19.json: what each release lists of itself by reflection. An entry of a table maps
"FIRST-LAST", a run of minor versions, to the fields and their kinds, or to an operator's number of arguments.
"""
import itertools
import json
import sys
from pathlib import Path
from typing import Any

MINORS = range(7, 20)


def tables_of(release: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {
        "types": {name: " ".join(f"{field}:{facts['kind']}" for field, facts in fields.items())
                  for name, fields in release["types"].items()},
        "operators": {name: facts["num_inputs"] for name, facts in release["operators"].items()},
        "leaf_types": dict.fromkeys(release["leaf_types"], 1),
        "type_relations": dict.fromkeys(release["type_relations"], 1),
    }


def main(folder: Path) -> None:
    releases = {minor: tables_of(json.loads((folder / f"0.{minor}.json").read_bytes())) for minor in MINORS}
    parts = []
    for table in releases[MINORS[0]]:
        lines = []
        for name in sorted({name for release in releases.values() for name in release[table]}):
            runs = {}
            for entry, run in itertools.groupby(MINORS, key=lambda minor: releases[minor][table].get(name)):
                minors = list(run)
                if entry is not None:
                    runs[f"{minors[0]}-{minors[-1]}"] = entry
            lines.append(f"{json.dumps(name)}:{json.dumps(runs, separators=(',', ':'))}")
        parts.append(f'"{table}":{{\n' + ",\n".join(lines) + "\n}")
    Path(__file__).with_name("tvm_tables.json").write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
