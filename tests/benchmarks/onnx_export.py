"""Measures the ONNX export without verification. Run alone, it takes the operators' number and the weights' MB."""
import sys
import tempfile
from pathlib import Path

from measure import IRSCOPE, ROOT, ROUNDS, Run, best, once, print_head, print_row

MOST_TIME = 2
MOST_MEMORY = 1.5


def export(model: Path) -> Run:
    """Into memory and to a new name, so that neither the disk nor the removal of a file is timed."""
    runs = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            runs.append(once(IRSCOPE, "convert", model, "--to", "onnx", "--no-verify", "-o", Path(memory, "a.onnx")))
    return min(runs)


def report(shared: Path, folder: Path, operators: int = 100_000, weight_mb: int = 500) -> None:
    """Opening is reading the file and laying it out, as for the other targets."""
    print_head("ONNX export", "Work", "Target", "Measured", "Peak memory", "Holds")
    model = folder / "export.json"
    make = [sys.executable, shared / "tools/make-large"]
    for shape in ["residual", "transformer"]:
        once(*make, shape, operators, model, "--format", "ir")
        opening = best(IRSCOPE, "render", model, "-o", folder / "geometry.json", "--force")
        reading, run = best(IRSCOPE, "info", model), export(model)
        ratio = run.seconds / opening.seconds
        print_row(f"{shape}, {operators:,}", f"{MOST_TIME}× opening",
                  f"{run.seconds:.2f} s, {ratio:.1f}×; {run.seconds / reading.seconds:.1f}× `info`",
                  f"{run.megabytes:,.0f} MB", "yes" if ratio <= MOST_TIME else "**no**")
    once(*make, "residual", 1_000, model, "--format", "ir", "--weight-mb", weight_mb)
    run = export(model)
    ratio = run.megabytes * 1e6 / (weight_mb << 20)
    print_row(f"{weight_mb} MB of weights", f"{MOST_MEMORY}× the weights", f"{run.seconds:.2f} s; {ratio:.2f}×",
              f"{run.megabytes:,.0f} MB", "yes" if ratio <= MOST_MEMORY else "**no**")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(ROOT.parent / "shared", Path(scratch), *map(int, sys.argv[1:3]))
