"""Compares opening a generated Relay text with opening the JSON that TVM would save for the same function."""
import json
from pathlib import Path
from typing import Any

from measure import IRSCOPE, best, once, print_head, print_row

OPERATORS = 100_000
IMAGE, KERNEL, BIAS = (1, 8, 16, 16), (8, 8, 3, 3), (8,)


def type_text(shape: tuple[int, ...]) -> str:
    return f"Tensor[({', '.join(map(str, shape))}), float32]"


class Model:
    """A function in both forms. As in TVM 0.19's files, each call has its own attributes and type."""

    def __init__(self, is_typed: bool, uses_let: bool) -> None:
        self.is_typed, self.uses_let = is_typed, uses_let
        self.records: list[dict[str, Any]] = [{"type_key": ""}]
        self.operators: dict[str, int] = {}
        self.parameters: list[tuple[str, int]] = []
        self.lines: list[str] = []
        self.lets: list[tuple[int, int]] = []

    def add(self, type_key: str, **keys: Any) -> int:
        self.records.append({"type_key": type_key, **keys})
        return len(self.records) - 1

    def record(self, type_key: str, **fields: object) -> int:
        return self.add(type_key, attrs={name: str(value) for name, value in sorted(fields.items())})

    def expression(self, type_key: str, shape: tuple[int, ...] | None, **fields: object) -> int:
        checked = self.tensor_type(shape) if shape and self.is_typed else 0
        return self.record(type_key, span=0, virtual_device_=0, _checked_type_=checked, **fields)

    def integer(self, value: int) -> int:
        return self.record("IntImm", dtype="int32", value=value, span=0)

    def integers(self, *values: int) -> int:
        return self.add("Array", data=[self.integer(value) for value in values])

    def string(self, text: str) -> int:
        return self.add("runtime.String", repr_str=text)

    def tensor_type(self, shape: tuple[int, ...]) -> int:
        return self.record("relay.TensorType", dtype="float32", shape=self.integers(*shape), span=0)

    def comment(self, shape: tuple[int, ...]) -> str:
        return f" /* ty={type_text(shape)} */" if self.is_typed else ""

    def variable(self, name: str, shape: tuple[int, ...], annotation: int) -> int:
        return self.expression("relay.Var", shape, vid=self.record("relay.Id", name_hint=self.string(name)),
                               type_annotation=annotation)

    def parameter(self, name: str, shape: tuple[int, ...]) -> tuple[str, int]:
        record = self.variable(name, shape, self.tensor_type(shape))
        self.parameters.append((f"%{name}: {type_text(shape)}{self.comment(shape)}", record))
        return f"%{name}", record

    def call(self, operator: str, *arguments: tuple[str, int], attributes: tuple[str, int] = ("", 0)) -> tuple[str, int]:
        if operator not in self.operators:
            self.operators[operator] = self.add("Op", repr_str=operator)
        record = self.expression("relay.Call", IMAGE, op=self.operators[operator], attrs=attributes[1],
                                 args=self.add("Array", data=[index for _, index in arguments]), type_args=self.add("Array"))
        name = f"v{len(self.lines)}" if self.uses_let else str(len(self.lines))
        self.lines.append(f"  {'let ' * self.uses_let}%{name} = {operator}({', '.join(text for text, _ in arguments)}"
                          f"{attributes[0]}){self.comment(IMAGE)};")
        if self.uses_let:
            self.lets.append((self.variable(name, IMAGE, 0), record))
        return f"%{name}", self.lets[-1][0] if self.uses_let else record

    def convolution_attributes(self) -> tuple[str, int]:
        return ", padding=[1, 1, 1, 1], channels=8, kernel_size=[3, 3]", self.record(
            "relay.attrs.Conv2DAttrs", strides=self.integers(1, 1), padding=self.integers(1, 1, 1, 1), groups=1,
            dilation=self.integers(1, 1), channels=self.integer(8), kernel_size=self.integers(3, 3), out_dtype="",
            data_layout=self.string("NCHW"), kernel_layout=self.string("OIHW"), out_layout=self.string(""))

    def write(self, operators: int, text_file: Path, json_file: Path) -> None:
        x = self.parameter("x", IMAGE)
        for block in range(operators // 4):
            y = self.call("nn.conv2d", x, self.parameter(f"layer{block}.weight", KERNEL),
                          attributes=self.convolution_attributes())
            y = self.call("nn.bias_add", y, self.parameter(f"layer{block}.bias", BIAS),
                          attributes=("", self.record("relay.attrs.BiasAddAttrs", axis=1)))
            x = self.call("nn.relu", self.call("add", x, y))
        body = x[1]
        for variable, value in reversed(self.lets):
            body = self.expression("relay.Let", None, var=variable, value=value, body=body)
        root = self.expression("relay.Function", None, params=self.add("Array", data=[i for _, i in self.parameters]),
                               body=body, ret_type=0, type_params=self.add("Array"),
                               attrs=self.record("DictAttrs", __dict__=self.add("Map")))
        text_file.write_text("\n".join([f"fn ({', '.join(text for text, _ in self.parameters)}) {{", *self.lines,
                                        f"  {x[0]}", "}\n"]))
        json_file.write_text(json.dumps({"root": root, "nodes": self.records, "b64ndarrays": [],
                                         "attrs": {"tvm_version": "0.19.0"}}, indent=2))


def report(folder: Path, operators: int = OPERATORS) -> None:
    print_head("Relay text", "Form", "Operators", "Text", "JSON", "`info` of the text", "`info` of the JSON")
    text, twin = folder / "model.relay", folder / "model.json"
    for name, is_typed, uses_let in [("typed", True, False), ("untyped", False, False), ("let chain", True, True)]:
        Model(is_typed, uses_let).write(operators, text, twin)
        once(IRSCOPE, "diff", text, twin)
        runs = [best(IRSCOPE, "info", file) for file in (text, twin)]
        print_row(name, f"{operators:,}", *(f"{file.stat().st_size / 1e6:.0f} MB" for file in (text, twin)),
                  *(f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in runs))
