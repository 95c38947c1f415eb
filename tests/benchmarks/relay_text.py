"""Times opening a generated Relay text, beside the JSON that TVM would save for the same function."""
from pathlib import Path

from inputs import Inputs
from measure import IRSCOPE, Rows, Target, best, once
from records import Records

IMAGE, KERNEL, BIAS = (1, 8, 16, 16), (8, 8, 3, 3), (8,)
FORMS = [("typed", True, False), ("untyped", False, False), ("a chain of `let`", True, True)]

# Something as the text spells it, and its record in the JSON.
Twin = tuple[str, int]


def type_text(shape: tuple[int, ...]) -> str:
    return f"Tensor[({', '.join(map(str, shape))}), float32]"


class Model:
    """A function in both forms. As in TVM 0.19's files, each call has its own attributes and type."""

    def __init__(self, is_typed: bool, uses_let: bool) -> None:
        self.is_typed, self.uses_let = is_typed, uses_let
        self.file = Records("0.19")
        self.parameters: list[Twin] = []
        self.lines: list[str] = []
        self.lets: list[tuple[int, int]] = []

    def checked_type(self, shape: tuple[int, ...]) -> int:
        return self.file.tensor_type(shape) if self.is_typed else 0

    def comment(self, shape: tuple[int, ...]) -> str:
        return f" /* ty={type_text(shape)} */" if self.is_typed else ""

    def parameter(self, name: str, shape: tuple[int, ...]) -> Twin:
        record = self.file.variable(name, self.file.tensor_type(shape), self.checked_type(shape))
        self.parameters.append((f"%{name}: {type_text(shape)}{self.comment(shape)}", record))
        return f"%{name}", record

    def call(self, operator: str, *arguments: Twin, attributes: Twin = ("", 0)) -> Twin:
        record = self.file.call(operator, *[index for _, index in arguments], attributes=attributes[1],
                                checked_type=self.checked_type(IMAGE))
        name = f"v{len(self.lines)}" if self.uses_let else str(len(self.lines))
        self.lines.append(f"  {'let ' * self.uses_let}%{name} = {operator}({', '.join(text for text, _ in arguments)}"
                          f"{attributes[0]}){self.comment(IMAGE)};")
        if self.uses_let:
            self.lets.append((self.file.variable(name, 0, self.checked_type(IMAGE)), record))
        return f"%{name}", self.lets[-1][0] if self.uses_let else record

    def convolution_attributes(self) -> Twin:
        file = self.file
        return ", padding=[1, 1, 1, 1], channels=8, kernel_size=[3, 3]", file.record(
            "relay.attrs.Conv2DAttrs", strides=file.integers(1, 1), padding=file.integers(1, 1, 1, 1), groups=1,
            dilation=file.integers(1, 1), channels=file.integer(8), kernel_size=file.integers(3, 3), out_dtype="",
            data_layout=file.string("NCHW"), kernel_layout=file.string("OIHW"), out_layout=file.string(""))

    def write(self, operators: int, text_file: Path, json_file: Path) -> None:
        x = self.parameter("x", IMAGE)
        for block in range(operators // 4):
            y = self.call("nn.conv2d", x, self.parameter(f"layer{block}.weight", KERNEL),
                          attributes=self.convolution_attributes())
            y = self.call("nn.bias_add", y, self.parameter(f"layer{block}.bias", BIAS),
                          attributes=("", self.file.record("relay.attrs.BiasAddAttrs", axis=1)))
            x = self.call("nn.relu", self.call("add", x, y))
        body = x[1]
        for variable, value in reversed(self.lets):
            body = self.file.expression("relay.Let", var=variable, value=value, body=body)
        text_file.write_text("\n".join([f"fn ({', '.join(text for text, _ in self.parameters)}) {{", *self.lines,
                                        f"  {x[0]}", "}\n"]))
        self.file.write(self.file.function([record for _, record in self.parameters], body), json_file)


def relay_text(inputs: Inputs) -> Rows:
    text, twin = inputs.folder / "text.relay", inputs.folder / "text.json"
    for form, is_typed, uses_let in FORMS:
        Model(is_typed, uses_let).write(inputs.large, text, twin)
        once(IRSCOPE, "diff", text, twin)
        run, peer = best((IRSCOPE, "info", text), (IRSCOPE, "info", twin))
        yield Target(f"Relay text, {form}, {inputs.large:,}", "no slower than its JSON", f"{run} against {peer}",
                     run.megabytes, run.seconds <= peer.seconds)
