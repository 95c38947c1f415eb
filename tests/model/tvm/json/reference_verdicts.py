"""Prints 1 or 0, for loads or not, for each line "RELEASE FILE" of standard input, by tvm-check's own rules."""
import functools
import json
import runpy
import sys
from pathlib import Path
from typing import Any

TOOL = runpy.run_path(sys.argv[1])


@functools.cache
def schema(release: str) -> Any:
    return json.loads((TOOL["SCHEMAS"] / f"{release}.json").read_text())


for line in sys.stdin:
    wanted, path = line.rstrip("\n").split(" ", 1)
    text = Path(path).read_text(encoding="utf-8")
    print(0 if TOOL["load_faults"](text, json.loads(text), schema(wanted)) else 1)
