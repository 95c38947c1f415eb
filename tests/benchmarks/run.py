"""Runs the benchmarks, and prints the figures of docs/performance.md as Markdown. That page describes the methods."""
import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import conversions
import drawing
import tosa
import window
from diffs import diffs
from inputs import Inputs
from layout_quality import layout_quality
from logs import logs
from marvell_export import marvell_export
from measure import ROOT, Failure, Figure, Rows, Target
from other_commands import other_commands
from relay_text import relay_text
from running import resnet

PARTS: dict[str, list[Callable[[Inputs], Rows]]] = {
    "layout": [drawing.geometry, drawing.ladder],
    "quality": [layout_quality],
    "types": [drawing.inference],
    "window": [window.frames, window.stalls, window.tabs],
    "diff": [diffs],
    "upgrade": [conversions.upgrades],
    "relax": [conversions.relay_to_relax],
    "onnx": [conversions.onnx_export],
    "marvell": [marvell_export],
    "tosa": [tosa.tosa_import],
    "mlir": [tosa.mlir_text],
    "relay": [relay_text],
    "logs": [logs],
    "run": [resnet],
    "other": [other_commands],
}
QUICK_DIVISOR = 50
VERDICTS = {True: "yes", False: "**no**", None: "not measured"}


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(title: str, *cells: str) -> None:
    print(f"\n## {title}")
    print_row(*cells)
    print("|---" * len(cells) + "|")


def memory(row: Target | Figure) -> str:
    return "" if row.megabytes is None else f"{row.megabytes:,.0f} MB"


def machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{len(os.sched_getaffinity(0))} cores of {processor[1] if processor else platform.machine()}, with "
            f"{platform.freedesktop_os_release()['PRETTY_NAME']} and Python {platform.python_version()}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmark.sh", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--quick", action="store_true",
                        help=f"try the benchmark on inputs of 1/{QUICK_DIVISOR} the size")
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared",
                        help="a folder whose corpus/ has real networks, for the layout's quality")
    arguments = parser.parse_args()
    print(f"Measured on {machine()}.")
    if arguments.quick:
        print("The inputs are small, so the verdicts say nothing of the targets.")
    print_head("Targets", "Work", "Target", "Measured", "Peak memory", "Holds")
    figures = []
    status = 0
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        inputs = Inputs(Path(folder), arguments.shared / "corpus", QUICK_DIVISOR if arguments.quick else 1)
        for part in arguments.only:
            for step in PARTS[part]:
                try:
                    for row in step(inputs):
                        if isinstance(row, Figure):
                            figures.append(row)
                        else:
                            print_row(row.work, row.target, row.measured, memory(row), VERDICTS[row.holds])
                except (Failure, subprocess.CalledProcessError) as failure:
                    print(failure, file=sys.stderr)
                    print_row(f"`--only {part}`", "", "failed", "", VERDICTS[False])
                    status = 1
    if figures:
        print_head("Other figures", "Work", "Measured", "Peak memory")
    for figure in figures:
        print_row(figure.work, figure.measured, memory(figure))
    return status


if __name__ == "__main__":
    sys.exit(main())
