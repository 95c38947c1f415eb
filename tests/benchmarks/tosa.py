"""Times the import of generated TOSA models as MLIR, and opening that MLIR. Needs flatc."""
import json
import random
from collections.abc import Iterator
from pathlib import Path

from inputs import Inputs
from measure import IRSCOPE, ROOT, Command, Failure, Rows, Target, best, in_proportion, megabytes_of, once

VERSION = {"_major": 0, "_minor": 80, "_patch": 1, "_draft": False}
# Two constants, a 3x3 CONV2D and a RESCALE.
OPERATORS_PER_LAYER = 4
FEW_CHANNELS, MANY_CHANNELS = 2, 256


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def tensors(channels: int, layers: int) -> Iterator[str]:
    def tensor(name: str, dtype: str, shape: list[int], data: str = "") -> str:
        return f'{{"name":"{name}","type":"{dtype}","shape":{compact(shape)}' + (f',"data":[{data}]}}' if data else "}")

    def random_bytes(count: int) -> str:
        return ",".join(map(str, generator.randbytes(count)))

    image = [1, 8, 8, channels]
    generator = random.Random(1)
    # Kernels differ in their first bytes only, since spelling out each in full is slow.
    kernel_end = random_bytes(9 * channels**2 - 8)
    yield tensor("x0", "INT8", image)
    for layer in range(layers):
        yield tensor(f"w{layer}", "INT8", [channels, 3, 3, channels], f"{random_bytes(8)},{kernel_end}")
        yield tensor(f"b{layer}", "INT32", [channels], random_bytes(4 * channels))
        yield tensor(f"c{layer}", "INT32", image)
        yield tensor(f"x{layer + 1}", "INT8", image)


def operators(channels: int, layers: int) -> Iterator[object]:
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


def as_json(inputs: Inputs, channels: int, layers: int) -> Path:
    return inputs.file(f"tosa-{channels}-{layers}.json", lambda path: path.write_text(
        f'{{"version":{compact(VERSION)},"regions":[{{"name":"main","blocks":[{{"name":"main","inputs":["x0"],'
        f'"outputs":["x{layers}"],"tensors":[{",".join(tensors(channels, layers))}],'
        f'"operators":{compact(list(operators(channels, layers)))}}}]}}]}}'))


def as_flatbuffer(inputs: Inputs, channels: int, layers: int) -> Path:
    source = as_json(inputs, channels, layers)
    return inputs.file(f"{source.stem}.bin", lambda path: once(
        "flatc", "--binary", "--no-warnings", "-o", path.parent, ROOT / "resources/tosa/schema-0.fbs", source))


def importing(model: Path, release: int, output: Path = Path("model.mlir")) -> Command:
    return IRSCOPE, "convert", model, "--to", "mlir", "--mlir-version", release, "-o", output


def tosa_import(inputs: Inputs) -> Rows:
    """A model that is mostly weights, of about 100 MB, and one that is mostly operators."""
    for channels, layers in [(MANY_CHANNELS, inputs.scaled(172)), (FEW_CHANNELS, inputs.large // OPERATORS_PER_LAYER)]:
        quarter = max(1, layers // 4)
        models = [as_flatbuffer(inputs, channels, count) for count in (quarter, 4 * quarter)]
        work = f"TOSA import, {4 * quarter * OPERATORS_PER_LAYER:,} operators in {megabytes_of(models[1]):.0f} MB"
        yield in_proportion(work, *best(*(importing(model, 22) for model in models)))


def mlir_text(inputs: Inputs) -> Rows:
    source = as_json(inputs, FEW_CHANNELS, inputs.large // OPERATORS_PER_LAYER)
    # MLIR 19 has the same operators as the source.
    text = inputs.file("tosa.mlir", lambda path: once(*importing(source, 19, path)))
    run, twin = best(*((IRSCOPE, "info", path, "--json") for path in (text, source)))
    if len({sum(json.loads(each.output)["operators"].values()) for each in (run, twin)}) > 1:
        raise Failure("the MLIR text and the TOSA JSON differ in their numbers of operators")
    yield Target(f"MLIR text, {inputs.large:,}", "no slower than its TOSA JSON", f"{run} against {twin}", run.megabytes,
                 run.seconds <= twin.seconds)
