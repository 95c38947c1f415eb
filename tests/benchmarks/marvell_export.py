"""Measures the Marvell export of one long region, without verification. Run alone, it takes the layers' number."""
import json
import sys
import tempfile
from pathlib import Path

from measure import IRSCOPE, ROOT, ROUNDS, Run, once, print_head, print_row

# Four times the layers may take this many times as long.
MOST_GROWTH = 5


def write_chain(template: Path, layers: int, model: Path) -> None:
    """The template is two dense layers. The second is called again and again, on its own result."""
    module = json.loads(template.read_text())
    records = module["nodes"]

    def is_layer(index: int) -> bool:
        call = records[index]
        return bool(call["type_key"] == "relay.Call" and records[int(call["attrs"]["op"])]["type_key"] != "GlobalVar")

    def reads_call(index: int) -> bool:
        first = records[int(records[index]["attrs"]["args"])]["data"][0]
        return bool(records[first]["type_key"] == "relay.Call")

    bodies = [(each["attrs"], int(each["attrs"]["body"])) for each in records if each["type_key"] == "relay.Function"]
    function, last = next((fields, body) for fields, body in bodies if is_layer(body) and reads_call(body)
                          and records[int(records[body]["attrs"]["op"])].get("repr_str") != "nn.relu")
    call = records[last]
    others = records[int(call["attrs"]["args"])]["data"][1:]
    for _ in range(layers - 2):
        records.append({"type_key": "Array", "data": [last, *others]})
        records.append({**call, "attrs": {**call["attrs"], "args": str(len(records) - 1)}})
        last = len(records) - 1
    function["body"] = str(last)
    model.write_text(json.dumps(module))


def export(model: Path) -> Run:
    """Into memory and to a new folder, so that neither the disk nor the removal of a file is timed."""
    runs = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            runs.append(once(IRSCOPE, "convert", model, "--to", "marvell", "--no-verify", "-o", Path(memory, "out")))
    return min(runs)


def report(shared: Path, folder: Path, layers: int = 100_000) -> None:
    print_head("Marvell export", "Work", "Target", "Measured", "Peak memory", "Holds")
    model = folder / "chain.json"
    for work, name in [("partitioned module", "module.json"), ("plain model", "source.json")]:
        runs = []
        for count in [layers // 4, layers]:
            write_chain(shared / "corpus/marvell/edge/shared_constant" / name, count, model)
            runs.append(export(model))
        growth = runs[1].seconds / runs[0].seconds
        print_row(f"{work}, {layers:,} layers", f"{MOST_GROWTH}× a quarter of them",
                  f"{runs[1].seconds:.2f} s, {growth:.1f}×", f"{runs[1].megabytes:,.0f} MB",
                  "yes" if growth <= MOST_GROWTH else "**no**")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(ROOT.parent / "shared", Path(scratch), *map(int, sys.argv[1:2]))
