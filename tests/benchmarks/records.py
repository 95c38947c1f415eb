"""Writes TVM's IR JSON, indented as TVM does. Python's own indenting would take most of the benchmark's time."""
import base64
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

TENSOR_MAGIC = 0xDD5E40F096B4A13F


def nested(brackets: str, items: Iterable[object], depth: int) -> str:
    """An array or an object with an item on each line. `depth` counts the brackets around it."""
    margin = "\n" + "  " * depth
    lines = f",{margin}  ".join(map(str, items))
    return f"{brackets[0]}{margin}  {lines}{margin}{brackets[1]}" if lines else brackets


def tensor_bytes(shape: Sequence[int], data: bytes) -> bytes:
    """A float32 tensor on the CPU, as TVM stores one."""
    on_cpu, float32 = struct.pack("<ii", 1, 0), struct.pack("<BBH", 2, 32, 1)
    return b"".join([struct.pack("<QQ", TENSOR_MAGIC, 0), on_cpu, struct.pack("<i", len(shape)), float32,
                     struct.pack(f"<{len(shape) + 1}q", *shape, len(data)), data])


class Records:
    """A file of TVM 0.6 or 0.19. Each method adds records, and gives the last one's number. No text needs escaping."""

    def __init__(self, release: str) -> None:
        self.release = release
        self.is_old = release == "0.6"
        self.texts: list[str] = []
        self.tensors: list[bytes] = []
        self.operators: dict[str, int] = {}
        self.add("")

    def add(self, type_key: str, *members: str) -> int:
        self.texts.append(nested("{}", (f'"type_key": "{type_key}"', *members), 2))
        return len(self.texts) - 1

    def record(self, type_key: str, **fields: object) -> int:
        members = [f'"{key}": "{fields[key]}"' for key in sorted(fields)]
        return self.add(type_key, '"attrs": ' + nested("{}", members, 3))

    def array(self, *items: int, type_key: str = "Array") -> int:
        return self.add(type_key, '"data": ' + nested("[]", items, 3)) if items else self.add(type_key)

    def map(self, **items: int) -> int:
        if not items:
            return self.add("Map")
        return self.add("Map", '"keys": ' + nested("[]", [f'"{key}"' for key in items], 3),
                        '"data": ' + nested("[]", items.values(), 3))

    def string(self, text: str) -> int:
        return self.add("runtime.String", f'"repr_str": "{text}"')

    def integer(self, value: int) -> int:
        return self.record("IntImm", dtype="int32", value=value, **({} if self.is_old else {"span": 0}))

    def integers(self, *values: int) -> int:
        return self.array(*map(self.integer, values))

    def tensor_type(self, shape: Sequence[int], dtype: str = "float32") -> int:
        return self.record("relay.TensorType", dtype=dtype, shape=self.integers(*shape), span=0)

    def expression(self, type_key: str, checked_type: int = 0, **fields: object) -> int:
        if not self.is_old:
            fields["virtual_device_"] = 0
        return self.record(type_key, span=0, _checked_type_=checked_type, **fields)

    def variable(self, name: str, annotation: int, checked_type: int = 0) -> int:
        identity = self.record("relay.Id", name_hint=name if self.is_old else self.string(name))
        return self.expression("relay.Var", checked_type, vid=identity, type_annotation=annotation)

    def constant(self, shape: Sequence[int], data: bytes, checked_type: int = 0) -> int:
        self.tensors.append(tensor_bytes(shape, data))
        return self.expression("relay.Constant", checked_type, data=len(self.tensors) - 1)

    def operator(self, name: str) -> int:
        if name not in self.operators:
            type_key, key = ("relay.Op", "global_key") if self.is_old else ("Op", "repr_str")
            self.operators[name] = self.add(type_key, f'"{key}": "{name}"')
        return self.operators[name]

    def call(self, callee: str | int, *arguments: int, attributes: int = 0, checked_type: int = 0) -> int:
        """Of an operator by its name, or of a function."""
        op = self.operator(callee) if isinstance(callee, str) else callee
        return self.expression("relay.Call", checked_type, op=op, args=self.array(*arguments), type_args=self.array(),
                               attrs=attributes)

    def function(self, parameters: Sequence[int], body: int, **attributes: int) -> int:
        return self.expression("relay.Function", params=self.array(*parameters), body=body, ret_type=0,
                               type_params=self.array(),
                               attrs=0 if self.is_old else self.record("DictAttrs", __dict__=self.map(**attributes)))

    def write(self, root: int, path: Path) -> None:
        tensors = (f'"{base64.b64encode(tensor).decode()}"' for tensor in self.tensors)
        path.write_text(nested("{}", [f'"root": {root}', '"nodes": ' + nested("[]", self.texts, 1),
                                      '"b64ndarrays": ' + nested("[]", tensors, 1),
                                      '"attrs": ' + nested("{}", [f'"tvm_version": "{self.release}.0"'], 1)], 0))
