"""Makes ten edits, spread over a generated network."""
import random
from typing import Any

EDIT_COUNT = 10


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
