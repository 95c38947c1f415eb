#!/usr/bin/env python3
"""Makes ten edits to large graphs, and times the diff against the reading of both files.

    diff_benchmark.py DIFF_DRIVER MAKE_LARGE [--operators N] [--shapes SHAPE...]

Fails unless each diff reports ten nodes, and reading and comparing take at most 3 times the reading.
"""
import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SHAPES = ["chain", "residual", "transformer", "wide", "tangled"]
EDIT_COUNT = 10
MOST_RATIO = 3


def spread(candidates: list[int]) -> list[int]:
    """One from each of ten equal stretches."""
    choose, stretch = random.Random(1).randrange, len(candidates) // EDIT_COUNT
    return [candidates[first * stretch + choose(stretch)] for first in range(EDIT_COUNT)]


def edit_executor_graph(document: Any) -> None:
    """Changes operators, attributes and shapes, and inserts kernels."""
    nodes, lists = document["nodes"], document["attrs"]
    for turn, index in enumerate(spread([at for at, node in enumerate(nodes) if node["inputs"]])):
        node = nodes[index]
        if turn % 4 == 0:
            node["attrs"]["func_name"] = "fused_other"
        elif turn % 4 == 1:
            node["attrs"]["flatten_data"] = "1"
        elif turn % 4 == 2:
            lists["shape"][1][index] = [1, 65]
        else:
            settings = {"flatten_data": "0", "func_name": "fused_negative", "num_inputs": "1", "num_outputs": "1"}
            nodes.append({"op": "tvm_op", "name": f"new{turn}", "inputs": [node["inputs"][0]], "attrs": settings})
            node["inputs"][0] = [len(nodes) - 1, 0, 0]
            document["node_row_ptr"].append(len(nodes))
            for _, values in lists.values():
                values.append(values[0])


def edit_records(document: Any) -> None:
    """Changes operators and inserts calls."""
    records = document["nodes"]

    def add(record: Any) -> int:
        records.append(record)
        return len(records) - 1

    negative = str(add({"type_key": "relay.Op", "global_key": "negative"}))
    other = str(add({"type_key": "relay.Op", "global_key": "maximum"}))
    for turn, index in enumerate(spread([at for at, it in enumerate(records) if it["type_key"] == "relay.Call"])):
        fields = records[index]["attrs"]
        if turn % 2:
            fields["op"] = other
        else:
            arguments = records[int(fields["args"])]["data"]
            inner = str(add({"type_key": "Array", "data": arguments[:1]}))
            arguments[0] = add({"type_key": "relay.Call", "attrs": {**fields, "op": negative, "args": inner}})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("diff_driver")
    parser.add_argument("make_large")
    parser.add_argument("--operators", type=int, default=100_000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    args = parser.parse_args()
    holds = True
    print("| Shape | Format | Added | Removed | Changed | Reading both | Comparing | Ratio |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "before.json"), Path(folder, "after.json")
        for shape in args.shapes:
            for form, edit in (("graph", edit_executor_graph), ("ir", edit_records)):
                subprocess.run([sys.executable, args.make_large, shape, str(args.operators), before, "--format", form],
                               check=True)
                document = json.loads(before.read_text())
                before.write_text(json.dumps(document))
                edit(document)
                after.write_text(json.dumps(document))
                result = json.loads(subprocess.check_output([args.diff_driver, before, after]))
                added, removed, changed = (len(result[key]) for key in ("added", "removed", "changed"))
                reading, comparing = result["read_seconds"], result["diff_seconds"]
                ratio = (reading + comparing) / reading
                print(f"| {shape} | {form} | {added} | {removed} | {changed} | {reading:.2f} s | {comparing:.2f} s"
                      f" | {ratio:.2f} |", flush=True)
                holds = holds and added + removed + changed == EDIT_COUNT and ratio <= MOST_RATIO
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
