"""Measures opening a generated model as MLIR text, beside opening its TOSA JSON."""
import json
from pathlib import Path

from measure import IRSCOPE, best, once, print_head, print_row
from tosa_import import VERSION, operators, tensors

CHANNELS = 2
OPERATORS_PER_LAYER = 4


def generate(path: Path, layers: int) -> None:
    block = {"name": "main", "inputs": ["x0"], "outputs": [f"x{layers}"],
             "tensors": list(tensors(CHANNELS, layers)), "operators": list(operators(CHANNELS, layers))}
    path.write_text(json.dumps({"version": VERSION, "regions": [{"name": "main", "blocks": [block]}]},
                               separators=(",", ":")))


def report(folder: Path, operator_count: int = 100_000) -> None:
    print_head("MLIR text", "File", "Size", "Operators", "`info`", "Peak memory", "Of the JSON's time")
    source, text = folder / "text_twin.json", folder / "text_twin.mlir"
    generate(source, operator_count // OPERATORS_PER_LAYER)
    # MLIR 19 has the same operators as the source.
    once(IRSCOPE, "convert", source, "--to", "mlir", "--mlir-version", 19, "-o", text, "--force")
    runs = {path: best(IRSCOPE, "info", path, "--json") for path in (source, text)}
    for name, path in [("TOSA JSON", source), ("MLIR text", text)]:
        run = runs[path]
        print_row(name, f"{path.stat().st_size / 1e6:.0f} MB", f"{sum(json.loads(run.output)['operators'].values()):,}",
                  f"{run.seconds:.2f} s", f"{run.megabytes:.0f} MB", f"{run.seconds / runs[source].seconds:.2f}")
