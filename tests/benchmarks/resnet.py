"""Writes one ResNet-50 with random weights twice: as Relay with a .params file, and as ONNX.

It also runs the ONNX file in ONNX Runtime, so it needs that, onnx and NumPy. It prints the seconds that loading and one
run took there.
"""
import importlib
import json
import struct
import sys
import time
from pathlib import Path
from typing import Any

np, onnx, runtime = (importlib.import_module(name) for name in ("numpy", "onnx", "onnxruntime"))

STAGES = [(64, 3), (128, 4), (256, 6), (512, 3)]
INPUT_SHAPE = [1, 3, 224, 224]


class Network:
    """A value is its name. Relay's records are those of TVM 0.19, with the fields that irscope reads."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.records: list[dict[str, Any]] = [{"type_key": ""}]
        self.record_of: dict[str, int] = {}
        self.parameters: list[int] = []
        self.weights: dict[str, Any] = {}
        self.nodes: list[Any] = []

    def record(self, type_key: str, **content: Any) -> int:
        self.records.append({"type_key": type_key, **content})
        return len(self.records) - 1

    def fields(self, type_key: str, **fields: object) -> int:
        return self.record(type_key, attrs={name: str(value) for name, value in fields.items()})

    def expression(self, type_key: str, **fields: object) -> int:
        return self.fields(type_key, span=0, virtual_device_=0, _checked_type_=0, **fields)

    def numbers(self, *values: int) -> int:
        return self.record("Array", data=[self.fields("IntImm", dtype="int32", span=0, value=each) for each in values])

    def parameter(self, name: str, shape: list[int]) -> str:
        annotation = self.fields("relay.TensorType", dtype="float32", shape=self.numbers(*shape), span=0)
        identity = self.fields("relay.Id", name_hint=self.record("runtime.String", repr_str=name))
        self.record_of[name] = self.expression("relay.Var", vid=identity, type_annotation=annotation)
        self.parameters.append(self.record_of[name])
        return name

    def weight(self, array: Any) -> str:
        name = f"w{len(self.weights)}"
        self.weights[name] = array.astype("float32")
        return self.parameter(name, list(array.shape))

    def call(self, relay: str, attributes: int, op: str, operands: list[str], **onnx_attributes: object) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(op, operands, [name], **onnx_attributes))
        self.record_of[name] = self.expression(
            "relay.Call", op=self.record("Op", repr_str=relay), attrs=attributes, type_args=self.record("Array"),
            args=self.record("Array", data=[self.record_of[operand] for operand in operands]))
        return name

    def string(self, text: str) -> int:
        return self.record("runtime.String", repr_str=text)

    def layer(self, x: str, inputs: int, outputs: int, size: int, stride: int = 1, gain: float = 1) -> str:
        """A convolution and its batch norm."""
        kernel = self.weight(self.random.normal(0, (2 / (inputs * size * size)) ** 0.5, (outputs, inputs, size, size)))
        attributes = self.fields(
            "relay.attrs.Conv2DAttrs", strides=self.numbers(stride, stride), padding=self.numbers(*[size // 2] * 4),
            dilation=self.numbers(1, 1), groups=1, channels=0, kernel_size=0, data_layout=self.string("NCHW"),
            kernel_layout=self.string("OIHW"), out_layout=self.string(""), out_dtype="")
        x = self.call("nn.conv2d", attributes, "Conv", [x, kernel], strides=[stride] * 2, pads=[size // 2] * 4)
        vectors = [self.weight(self.random.uniform(low, high, outputs))
                   for low, high in ((gain / 2, gain), (-0.1, 0.1), (-0.1, 0.1), (0.5, 1))]
        attributes = self.fields("relay.attrs.BatchNormAttrs", axis=1, epsilon=1e-5, center=1, scale=1)
        x = self.call("nn.batch_norm", attributes, "BatchNormalization", [x, *vectors])
        self.record_of[x] = self.expression("relay.TupleGetItem", tuple_value=self.record_of[x], index=0)
        return x

    def relu(self, x: str) -> str:
        return self.call("nn.relu", 0, "Relu", [x])

    def build(self) -> str:
        x = self.relu(self.layer(self.parameter("data", INPUT_SHAPE), 3, 64, 7, 2))
        layouts = {"layout": self.string("NCHW"), "out_layout": self.string("")}
        attributes = self.fields("relay.attrs.MaxPool2DAttrs", pool_size=self.numbers(3, 3), strides=self.numbers(2, 2),
                                 dilation=self.numbers(1, 1), padding=self.numbers(1, 1, 1, 1), ceil_mode=0, **layouts)
        x = self.call("nn.max_pool2d", attributes, "MaxPool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        channels = 64
        for width, blocks in STAGES:
            for block in range(blocks):
                stride = 2 if block == 0 and width > 64 else 1
                y = self.relu(self.layer(x, channels, width, 1))
                y = self.layer(self.relu(self.layer(y, width, width, 3, stride)), width, 4 * width, 1, gain=0.3)
                shortcut = x if block else self.layer(x, channels, 4 * width, 1, stride)
                x, channels = self.relu(self.call("add", 0, "Add", [y, shortcut])), 4 * width
        x = self.call("nn.global_avg_pool2d", self.fields("relay.attrs.GlobalPool2DAttrs", **layouts),
                      "GlobalAveragePool", [x])
        x = self.call("nn.batch_flatten", 0, "Flatten", [x])
        weight = self.weight(self.random.normal(0, channels ** -0.5, (1000, channels)))
        return self.call("nn.dense", self.fields("relay.attrs.DenseAttrs", units=0, out_dtype=""), "Gemm", [x, weight],
                         transB=1)

    def params(self) -> bytes:
        parts = [struct.pack("<QQQ", 0xF7E58D4F05049CB7, 0, len(self.weights))]
        parts += [struct.pack("<Q", len(name)) + name.encode() for name in self.weights]
        parts.append(struct.pack("<Q", len(self.weights)))
        for array in self.weights.values():
            parts += [struct.pack(f"<QQiiiBBH{array.ndim}qq", 0xDD5E40F096B4A13F, 0, 1, 0, array.ndim, 2, 32, 1,
                                  *array.shape, array.nbytes), array.tobytes()]
        return b"".join(parts)


def write(folder: Path) -> None:
    network = Network()
    result = network.build()
    root = network.expression("relay.Function", params=network.record("Array", data=network.parameters),
                              body=network.record_of[result], ret_type=0, type_params=network.record("Array"),
                              attrs=network.fields("DictAttrs", __dict__=network.record("Map")))
    (folder / "resnet.json").write_text(json.dumps(
        {"root": root, "nodes": network.records, "b64ndarrays": [], "attrs": {"tvm_version": "0.19.0"}}))
    (folder / "resnet.params").write_bytes(network.params())
    ends = ([onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
            for name, shape in (("data", INPUT_SHAPE), (result, [1, 1000])))
    graph = onnx.helper.make_graph(network.nodes, "resnet", *ends,
                                   [onnx.numpy_helper.from_array(array, name) for name, array in network.weights.items()])
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8),
              folder / "resnet.onnx")


def run(folder: Path) -> None:
    data = np.random.default_rng(1).normal(0, 1, INPUT_SHAPE).astype("float32")
    start = time.perf_counter()
    session = runtime.InferenceSession(folder / "resnet.onnx", providers=["CPUExecutionProvider"])
    results = session.run(None, {"data": data})
    print(time.perf_counter() - start)
    np.savez(folder / "resnet.npz", data=data, output_0=results[0])


if __name__ == "__main__":
    {"write": write, "run": run}[sys.argv[1]](Path(sys.argv[2]))
