#!/usr/bin/env python3
"""Measures the time and memory of importing generated TOSA models as MLIR. Needs flatc."""
import argparse
import json
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
VERSION = {"_major": 0, "_minor": 80, "_patch": 1, "_draft": False}
# Name, channels and layers. A layer is two constants, a 3x3 CONV2D and a RESCALE.
MODELS = [("weights", 256, 43), ("weights", 256, 85), ("weights", 256, 170), ("weights", 256, 340),
          ("operators", 2, 2_500), ("operators", 2, 25_000), ("operators", 2, 110_000)]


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
    """Streams the JSON, since a child's peak memory includes this process's."""
    with open(folder / "model.json", "w") as file:
        file.write(f'{{version: {json.dumps(VERSION)}, regions: [{{name: "main", blocks: [{{name: "main", '
                   f'inputs: ["x0"], outputs: ["x{layers}"]')
        for key, items in [("tensors", tensors(channels, layers)), ("operators", operators(channels, layers))]:
            file.write(f", {key}: [")
            file.writelines(json.dumps(item, separators=(",", ":")) + "," for item in items)
            file.write("]")
        file.write("}]}]}")
    subprocess.run(["flatc", "--binary", "--no-warnings", "-o", folder, ROOT / "resources/tosa/layout-0.fbs", file.name],
                   check=True)
    return folder / "model.bin"


def measure(driver: Path, model: Path, release: str, output: Path) -> tuple[float, list[float], float]:
    """The total seconds, those of each stage, and the peak megabytes."""
    with subprocess.Popen([driver, model, release, output], stdout=subprocess.PIPE) as process:
        assert process.stdout
        seconds = [float(line) for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("the import failed")
    return sum(seconds), seconds, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", type=Path, default=ROOT / "build/tests/tosa_driver")
    parser.add_argument("--verify", action="store_true", help="also pass each output through mlir-opt")
    arguments = parser.parse_args()
    print("| Mostly | File MB | Operators | MLIR | Read s | Import s | Write s | Total s | Peak MB | Output MB |")
    for name, channels, layers in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            model = generate(Path(folder), channels, layers)
            output = Path(folder) / "model.mlir"
            for release in ["19", "22"]:
                total, stages, peak = min(measure(arguments.driver, model, release, output) for _ in range(3))
                cells = [name, f"{model.stat().st_size / 1e6:.0f}", f"{4 * layers:,}", release,
                         *(f"{seconds:.2f}" for seconds in [*stages, total]), f"{peak:.0f}",
                         f"{output.stat().st_size / 1e6:.0f}"]
                print("|", " | ".join(cells), "|", flush=True)
                if arguments.verify:
                    subprocess.run([f"mlir-opt-{release}", "--emit-bytecode", "-o", os.devnull, output], check=True)


if __name__ == "__main__":
    main()
