"""Measures the time and memory of importing generated TOSA models as MLIR. Needs flatc."""
import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import IRSCOPE, ROOT, best, print_head, print_row

VERSION = {"_major": 0, "_minor": 80, "_patch": 1, "_draft": False}
# Name, channels and layers. A layer is two constants, a 3x3 CONV2D and a RESCALE.
MODELS = [("weights", 256, 43), ("weights", 256, 170), ("operators", 2, 2_500), ("operators", 2, 25_000)]


def tensors(channels: int, layers: int) -> Iterator[dict[str, Any]]:
    image = [1, 8, 8, channels]
    generator = random.Random(1)
    yield {"name": "x0", "type": "INT8", "shape": image}
    for layer in range(layers):
        yield {"name": f"w{layer}", "type": "INT8", "shape": [channels, 3, 3, channels],
               "data": list(generator.randbytes(9 * channels**2))}
        yield {"name": f"b{layer}", "type": "INT32", "shape": [channels],
               "data": list(generator.randbytes(4 * channels))}
        yield {"name": f"c{layer}", "type": "INT32", "shape": image}
        yield {"name": f"x{layer + 1}", "type": "INT8", "shape": image}


def operators(channels: int, layers: int) -> Iterator[dict[str, Any]]:
    for layer in range(layers):
        yield {"op": "CONST", "outputs": [f"w{layer}"]}
        yield {"op": "CONST", "outputs": [f"b{layer}"]}
        yield {"op": "CONV2D", "inputs": [f"x{layer}", f"w{layer}", f"b{layer}"], "outputs": [f"c{layer}"],
               "attribute_type": "ConvAttribute",
               "attribute": {"pad": [1, 1, 1, 1], "stride": [1, 1], "dilation": [1, 1], "input_zp": -128}}
        yield {"op": "RESCALE", "inputs": [f"c{layer}"], "outputs": [f"x{layer + 1}"],
               "attribute_type": "RescaleAttribute",
               "attribute": {"multiplier": [1 << 30] * channels, "shift": [38] * channels, "scale32": True,
                             "per_channel": True, "output_zp": -128}}


def generate(folder: Path, channels: int, layers: int) -> Path:
    with open(folder / "model.json", "w") as file:
        file.write(f'{{version: {json.dumps(VERSION)}, regions: [{{name: "main", blocks: [{{name: "main", '
                   f'inputs: ["x0"], outputs: ["x{layers}"]')
        for key, items in [("tensors", tensors(channels, layers)), ("operators", operators(channels, layers))]:
            file.write(f", {key}: [")
            file.writelines(json.dumps(item, separators=(",", ":")) + "," for item in items)
            file.write("]")
        file.write("}]}]}")
    subprocess.run(["flatc", "--binary", "--no-warnings", "-o", folder, ROOT / "resources/tosa/schema-0.fbs", file.name],
                   check=True)
    return folder / "model.bin"


def report(folder: Path) -> None:
    print_head("TOSA import", "Mostly", "File", "Operators", "To MLIR 22", "Peak memory", "Output")
    for name, channels, layers in MODELS:
        model, output = generate(folder, channels, layers), folder / "model.mlir"
        run = best(IRSCOPE, "convert", model, "--to", "mlir", "--mlir-version", 22, "-o", output, "--force")
        print_row(name, f"{model.stat().st_size / 1e6:.0f} MB", f"{4 * layers:,}", f"{run.seconds:.2f} s",
                  f"{run.megabytes:.0f} MB", f"{output.stat().st_size / 1e6:.0f} MB")
