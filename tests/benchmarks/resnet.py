"""Writes one ResNet-50 with random weights twice: as Relay with a .params file, and as ONNX.

It also runs the ONNX file in ONNX Runtime, so it needs that, onnx and NumPy. It prints the seconds that loading and one
run took there.
"""
import importlib
import struct
import sys
import time
from pathlib import Path
from typing import Any

from records import Records, tensor_bytes

np, onnx, runtime = (importlib.import_module(name) for name in ("numpy", "onnx", "onnxruntime"))

STAGES = [(64, 3), (128, 4), (256, 6), (512, 3)]
INPUT_SHAPE = [1, 3, 224, 224]


class Network:
    """A value is its name. Relay's records are those of TVM 0.19, with the fields that irscope reads."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.file = Records("0.19")
        self.record_of: dict[str, int] = {}
        self.parameters: list[int] = []
        self.weights: dict[str, Any] = {}
        self.nodes: list[Any] = []

    def parameter(self, name: str, shape: list[int]) -> str:
        self.record_of[name] = self.file.variable(name, self.file.tensor_type(shape))
        self.parameters.append(self.record_of[name])
        return name

    def weight(self, array: Any) -> str:
        name = f"w{len(self.weights)}"
        self.weights[name] = array.astype("float32")
        return self.parameter(name, list(array.shape))

    def call(self, relay: str, attributes: int, op: str, operands: list[str], **onnx_attributes: object) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(op, operands, [name], **onnx_attributes))
        arguments = [self.record_of[operand] for operand in operands]
        self.record_of[name] = self.file.call(relay, *arguments, attributes=attributes)
        return name

    def layer(self, x: str, inputs: int, outputs: int, size: int, stride: int = 1, gain: float = 1) -> str:
        """A convolution and its batch norm."""
        kernel = self.weight(self.random.normal(0, (2 / (inputs * size * size)) ** 0.5, (outputs, inputs, size, size)))
        file = self.file
        attributes = file.record(
            "relay.attrs.Conv2DAttrs", strides=file.integers(stride, stride), padding=file.integers(*[size // 2] * 4),
            dilation=file.integers(1, 1), groups=1, channels=0, kernel_size=0, data_layout=file.string("NCHW"),
            kernel_layout=file.string("OIHW"), out_layout=file.string(""), out_dtype="")
        x = self.call("nn.conv2d", attributes, "Conv", [x, kernel], strides=[stride] * 2, pads=[size // 2] * 4)
        vectors = [self.weight(self.random.uniform(low, high, outputs))
                   for low, high in ((gain / 2, gain), (-0.1, 0.1), (-0.1, 0.1), (0.5, 1))]
        attributes = file.record("relay.attrs.BatchNormAttrs", axis=1, epsilon=1e-5, center=1, scale=1)
        x = self.call("nn.batch_norm", attributes, "BatchNormalization", [x, *vectors])
        self.record_of[x] = file.expression("relay.TupleGetItem", tuple_value=self.record_of[x], index=0)
        return x

    def relu(self, x: str) -> str:
        return self.call("nn.relu", 0, "Relu", [x])

    def build(self) -> str:
        file = self.file
        x = self.relu(self.layer(self.parameter("data", INPUT_SHAPE), 3, 64, 7, 2))
        layouts = {"layout": file.string("NCHW"), "out_layout": file.string("")}
        attributes = file.record(
            "relay.attrs.MaxPool2DAttrs", pool_size=file.integers(3, 3), strides=file.integers(2, 2),
            dilation=file.integers(1, 1), padding=file.integers(1, 1, 1, 1), ceil_mode=0, **layouts)
        x = self.call("nn.max_pool2d", attributes, "MaxPool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        channels = 64
        for width, blocks in STAGES:
            for block in range(blocks):
                stride = 2 if block == 0 and width > 64 else 1
                y = self.relu(self.layer(x, channels, width, 1))
                y = self.layer(self.relu(self.layer(y, width, width, 3, stride)), width, 4 * width, 1, gain=0.3)
                shortcut = x if block else self.layer(x, channels, 4 * width, 1, stride)
                x, channels = self.relu(self.call("add", 0, "Add", [y, shortcut])), 4 * width
        x = self.call("nn.global_avg_pool2d", file.record("relay.attrs.GlobalPool2DAttrs", **layouts),
                      "GlobalAveragePool", [x])
        x = self.call("nn.batch_flatten", 0, "Flatten", [x])
        weight = self.weight(self.random.normal(0, channels ** -0.5, (1000, channels)))
        return self.call("nn.dense", file.record("relay.attrs.DenseAttrs", units=0, out_dtype=""), "Gemm", [x, weight],
                         transB=1)

    def params(self) -> bytes:
        parts = [struct.pack("<QQQ", 0xF7E58D4F05049CB7, 0, len(self.weights))]
        parts += [struct.pack("<Q", len(name)) + name.encode() for name in self.weights]
        parts.append(struct.pack("<Q", len(self.weights)))
        parts += [tensor_bytes(array.shape, array.tobytes()) for array in self.weights.values()]
        return b"".join(parts)


def write(folder: Path) -> None:
    network = Network()
    result = network.build()
    network.file.write(network.file.function(network.parameters, network.record_of[result]), folder / "resnet.json")
    (folder / "resnet.params").write_bytes(network.params())
    ends = ([onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
            for name, shape in (("data", INPUT_SHAPE), (result, [1, 1000])))
    weights = [onnx.numpy_helper.from_array(array, name) for name, array in network.weights.items()]
    graph = onnx.helper.make_graph(network.nodes, "resnet", *ends, weights)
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
