#!/usr/bin/env python3
"""Writes tests/fixtures/onnx. It needs the packages onnx and onnxruntime.

The models in run/ hold what ONNX's backend tests leave out, and ONNX Runtime gives the results in their .io.npz.
"""
import importlib
import io
import itertools
import struct
from pathlib import Path
from typing import Any

np: Any = importlib.import_module("numpy")
onnx: Any = importlib.import_module("onnx")
runtime: Any = importlib.import_module("onnxruntime")
helper = onnx.helper
FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "onnx"
RANDOM = np.random.default_rng(15)
NAMES = itertools.count()
LAST = 2**63 - 1


def reals(*shape: int) -> Any:
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def floats(value: Any) -> Any:
    return np.array(value, np.float32)


def octets(dtype: str, *shape: int) -> Any:
    return (RANDOM.integers(0, 100, shape) - (50 if dtype == "int8" else 0)).astype(dtype)


def info(name: str, dtype: str, shape: Any) -> Any:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


class Graph:
    """An operand is a name, or else the elements of an initializer."""

    def __init__(self, *inputs: Any) -> None:
        self.inputs = list(inputs)
        self.nodes: list[Any] = []
        self.initializers: list[Any] = []
        self.outputs: list[str] = []
        self.arrays: dict[str, Any] = {}

    def input(self, name: str, array: Any, shape: Any = None) -> str:
        self.inputs.append(info(name, array.dtype, shape or array.shape))
        self.arrays[name] = array
        return name

    def weight(self, name: str, elements: Any) -> str:
        self.initializers.append(onnx.numpy_helper.from_array(np.asarray(elements), name))
        return name

    def many(self, count: int, op: str, *operands: Any, **attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self.weight(f"c{next(NAMES)}", each) for each in operands]
        results = [f"v{next(NAMES)}" for _ in range(count)]
        self.nodes.append(helper.make_node(op, names, results, **attributes))
        return results

    def op(self, op: str, *operands: Any, **attributes: Any) -> str:
        return self.many(1, op, *operands, **attributes)[0]

    def out(self, op: str, *operands: Any, count: int = 1, **attributes: Any) -> None:
        self.outputs += self.many(count, op, *operands, **attributes)

    def proto(self, name: str, *outputs: str) -> Any:
        results = [helper.make_empty_tensor_value_info(each) for each in outputs or self.outputs]
        return helper.make_graph(self.nodes, name, self.inputs, results, self.initializers)

    def model(self, opset: int, functions: Any = ()) -> Any:
        opsets = [helper.make_opsetid("", opset)] + [helper.make_opsetid("local", 1)] * bool(functions)
        ir_version = 10 if functions else helper.find_min_ir_version_for(opsets)
        return helper.make_model(self.proto("main"), opset_imports=opsets, functions=functions, ir_version=ir_version)


def record(name: str, graph: Graph, model: Any) -> None:
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    results = runtime.InferenceSession(model.SerializeToString(), options).run(None, graph.arrays)
    for output, result in zip(model.graph.output, results):
        output.CopyFrom(info(output.name, result.dtype, [None] * result.ndim))
    onnx.save(model, FOLDER / "run" / f"{name}.onnx")
    outputs = {f"output_{position}": result for position, result in enumerate(results)}
    np.savez_compressed(FOLDER / "run" / f"{name}.io.npz", **graph.arrays, **outputs)


def recurrent() -> None:
    g = Graph()
    x = g.input("x", reals(4, 2, 3), ["time", "batch", 3])
    lengths = g.input("lengths", np.array([4, 2], np.int32), ["batch"])
    state = g.input("state", reals(2, 2, 2), [2, "batch", 2])
    both = {"direction": "bidirectional", "hidden_size": 2}
    g.out("LSTM", x, reals(2, 8, 3), reals(2, 8, 2), reals(2, 16), lengths, state, state, reals(2, 6), count=3, **both)
    g.out("LSTM", x, reals(1, 8, 3), reals(1, 8, 2), count=3, hidden_size=2, clip=0.4, input_forget=1,
          activations=["HardSigmoid", "LeakyRelu", "Softsign"], activation_alpha=[0.3, 0.1], activation_beta=[0.4])
    for linear in (0, 1):
        g.out("GRU", x, reals(2, 6, 3), reals(2, 6, 2), reals(2, 12), lengths, state, count=2,
              linear_before_reset=linear, **both)
    g.out("RNN", x, reals(1, 2, 3), reals(1, 2, 2), reals(1, 4), lengths, count=2, direction="reverse", hidden_size=2,
          activations=["Relu"])
    record("recurrent", g, g.model(17))


def resize() -> None:
    g = Graph()
    x = g.input("x", reals(1, 1, 4, 6))
    filters: list[dict[str, Any]] = [{"mode": "linear"}, {"mode": "cubic"}, {"mode": "cubic", "exclude_outside": 1}]
    filters += [{"nearest_mode": rule} for rule in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")]
    for mapping in ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "half_pixel_symmetric"):
        for each in filters:
            g.out("Resize", x, "", "", [1, 1, 7, 4], coordinate_transformation_mode=mapping, **each)
            if mapping != "align_corners":  # there ONNX Runtime departs from ONNX's own tests
                g.out("Resize", x, "", floats([1, 1, 0.6, 1.4]), coordinate_transformation_mode=mapping, **each)
    g.out("Resize", x, floats([0, 0, 0.2, -0.3, 1, 1, 1.2, 0.8]), "", [1, 1, 3, 5], mode="linear",
          coordinate_transformation_mode="tf_crop_and_resize", extrapolation_value=7.0)
    g.out("Resize", x, "", floats([1, 2, 2, 1]), mode="nearest")
    record("resize", g, g.model(19))


def windows() -> None:
    g = Graph()
    x = g.input("x", reals(2, 4, 5, 6))
    for pad in ("SAME_UPPER", "SAME_LOWER", "VALID"):
        g.out("Conv", x, reals(2, 2, 2, 3), reals(2), group=2, strides=[2, 2], auto_pad=pad)
        g.out("ConvTranspose", x, reals(4, 1, 3, 4), reals(2), group=2, strides=[2, 1], auto_pad=pad)
    g.out("ConvTranspose", x, reals(4, 1, 3, 3), strides=[2, 2], output_shape=[10, 10])
    overhanging: dict[str, Any] = {"kernel_shape": [2, 3], "strides": [2, 2], "pads": [1, 1, 1, 1], "ceil_mode": 1}
    for counts in (0, 1):
        g.out("AveragePool", x, count_include_pad=counts, **overhanging)
        g.out("MaxPool", x, count=2, storage_order=counts, dilations=[1, 2], **overhanging)
    g.out("LpPool", x, p=3, **overhanging)
    g.out("LRN", x, size=3, alpha=0.5)
    boxes = floats([[0, 0, 9, 7], [2.2, 3.1, 2.9, 3.6], [-3, 1, 14, 12]])
    for mapping, samples in itertools.product(("half_pixel", "output_half_pixel"), (0, 2)):
        g.out("RoiAlign", x, boxes, [1, 0, 1], output_height=2, output_width=2, spatial_scale=0.5,
              sampling_ratio=samples, coordinate_transformation_mode=mapping)
    corners = floats([[[0, 0, 1, 2], [0, 0, 1, 1], [0, 0.1, 1, 2], [5, 5, 6, 6]]] * 2)
    g.out("NonMaxSuppression", corners, g.input("scores", reals(2, 3, 4)), [3], floats([0.5]), floats([-0.6]))
    record("windows", g, g.model(19))


def quantized() -> None:
    g = Graph()
    x = g.op("QuantizeLinear", g.input("x", reals(1, 2, 4, 4)), floats(0.01), np.uint8(120))
    g.out("QLinearConv", x, floats(0.01), np.uint8(120), octets("int8", 3, 2, 3, 3), floats([0.02, 0.03, 0.05]),
          np.zeros(3, np.int8), floats(0.04), np.uint8(100), np.array([50, -900, 7], np.int32), pads=[1, 1, 1, 1])
    g.out("DequantizeLinear", g.outputs[0], floats([1, 2, 3]), octets("uint8", 3), axis=1)
    g.out("ConvInteger", x, octets("uint8", 2, 1, 2, 2), np.uint8(120), np.uint8(3), group=2, pads=[1, 0, 0, 1])
    g.out("MatMulInteger", x, octets("uint8", 4, 3), np.uint8(120), octets("uint8", 3))
    g.out("QLinearMatMul", x, floats(0.01), np.uint8(120), octets("uint8", 4, 3), floats(0.02), np.uint8(50),
          floats(0.01), np.uint8(128))
    g.out("DynamicQuantizeLinear", "x", count=3)
    record("quantized", g, g.model(17))


def old_opset() -> None:
    g = Graph()
    x = g.input("x", reals(2, 3, 2, 4))
    for op in ("Softmax", "LogSoftmax", "Hardmax"):
        g.out(op, x, axis=2)
    for mode in ("nearest", "linear"):
        g.out("Upsample", x, floats([1, 1, 1.5, 2]), mode=mode)
    g.out("Slice", x, starts=[1, -3], ends=[LAST, -1], axes=[1, 3])
    g.out("Pad", x, pads=[0, 0, 1, -1, 0, 1, 0, 2], value=3.0)
    g.out("Clip", x, min=-0.25)
    for pad in ("SAME_UPPER", "SAME_LOWER", "VALID"):
        g.out("AveragePool", x, kernel_shape=[2, 3], strides=[2, 2], auto_pad=pad, count_include_pad=1)
    g.out("TopK", x, count=2, k=2, axis=1)
    g.out("Split", x, count=2, split=[1, 3], axis=3)
    g.out("Squeeze", g.op("Unsqueeze", x, axes=[0, 3]), axes=[3])
    g.out("ReduceSum", x, axes=[0, 2], keepdims=0)
    record("old_opset", g, g.model(9))


def attention() -> None:
    """With the shape arithmetic that exporters write for symbolic sizes."""
    g = Graph()
    tokens = g.input("tokens", np.array([[1, 4, 2], [0, 3, 3]]), ["batch", "seq"])
    shape = g.op("Shape", tokens)
    batch, seq = (g.op("Gather", shape, axis) for axis in (0, 1))
    both = g.op("Concat", g.op("Unsqueeze", batch, [0]), g.op("Unsqueeze", seq, [0]), axis=0)
    positions = g.op("Range", 0, seq, 1)
    x = g.op("Add", g.op("Gather", reals(5, 4), tokens), g.op("Gather", reals(9, 4), positions))
    x = g.op("LayerNormalization", x, reals(4), reals(4))
    heads = g.op("Reshape", g.op("MatMul", x, reals(4, 4)), g.op("Concat", both, [-1, 2], axis=0), name="heads")
    query = g.op("Transpose", heads, perm=[0, 2, 1, 3])
    scores = g.op("MatMul", query, g.op("Transpose", heads, perm=[0, 2, 3, 1]), name="scores")
    wanted = g.op("Concat", g.op("Slice", shape, [0], [1]), [-1, -1], g.op("Slice", shape, [-1], [LAST]), axis=0)
    wanted = g.op("Where", g.op("Equal", wanted, -1), [1, 1, 1, 1], wanted)
    allowed = g.op("Expand", g.op("LessOrEqual", positions, g.op("Unsqueeze", positions, [1])), wanted, name="mask")
    mixed = g.op("MatMul", g.op("Softmax", g.op("Where", allowed, scores, floats(-1e9))), query)
    rows = g.op("Concat", g.op("Unsqueeze", g.op("Mul", batch, seq), [0]), [4], axis=0)
    g.out("Relu", g.op("Reshape", g.op("Transpose", mixed, perm=[0, 2, 1, 3]), rows, name="rows"))
    g.out("Slice", x, [-99], [-LAST], [1], [-1])
    found = g.op("NonZero", g.op("Greater", tokens, 1))
    g.out("Slice", x, g.op("Sub", g.op("Shape", found, start=1), [6]), [LAST], [1])
    g.out("Expand", g.op("Gather", found, 1), g.op("Concat", [2], g.op("Shape", found, start=1), axis=0))
    record("attention", g, g.model(17))


def control() -> None:
    g = Graph()
    x = g.input("x", reals(3, 2))
    yes, no = Graph(), Graph()
    body = Graph(info("round", "int64", []), info("going", "bool", []), info("rows", "float32", [None, 2]))
    branches = {"then_branch": yes.proto("yes", yes.op("Mul", x, g.weight("shared", reals(2)))),
                "else_branch": no.proto("no", no.op("Slice", x, [0], [1]))}
    grown = body.op("Concat", "rows", body.op("If", body.op("Equal", "round", 1), **branches), axis=0)
    loop = body.proto("grow", body.op("Less", "round", 2), grown, body.op("ReduceMax", grown, axes=[0], keepdims=0))
    g.out("Loop", g.input("limit", np.array(9)), True, x, count=2, body=loop)
    g.out("Add", x, "shared")

    step = Graph(info("sum", "float32", [3]), info("column", "float32", [3]))
    total = step.op("Add", "sum", "column")
    g.out("Scan", reals(3), x, count=2, body=step.proto("step", total, step.op("Neg", total)), num_scan_inputs=1,
          scan_input_axes=[1], scan_input_directions=[1], scan_output_axes=[1])

    leak = helper.make_node("LeakyRelu", ["product"], ["y"])
    leak.attribute.append(onnx.AttributeProto(name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT))
    dense = helper.make_function("local", "Dense", ["a", "b"], ["y"],
                                 [helper.make_node("MatMul", ["a", "b"], ["product"]), leak],
                                 [helper.make_opsetid("", 17)], attribute_protos=[helper.make_attribute("slope", 0.5)])
    g.out("Dense", g.op("Dense", x, reals(2, 4), domain="local", slope=2.0), reals(4, 5), domain="local")

    g.out("Mul", x, "sparse")
    model = g.model(17, [dense])
    values, indices = onnx.numpy_helper.from_array(floats([2, 3]), "sparse"), np.array([1, 4])
    sparse = helper.make_sparse_tensor(values, onnx.numpy_helper.from_array(indices), [3, 2])
    model.graph.sparse_initializer.append(sparse)
    record("control", g, model)


def with_external_data() -> None:
    g = Graph()
    x = g.op("Conv", g.input("image", reals(1, 3, 6, 6)), g.weight("conv.weight", reals(4, 3, 3, 3)),
             g.weight("conv.bias", reals(4)), name="conv", pads=[1, 1, 1, 1])
    x = g.op("Flatten", g.op("MaxPool", g.op("Relu", x, name="relu"), kernel_shape=[2, 2], strides=[2, 2], name="pool"))
    g.out("Gemm", x, g.weight("fc.weight", reals(10, 36)), g.weight("fc.bias", reals(10)), transB=1, name="fc")
    model = g.model(13)
    record("cnn", g, model)
    model.graph.node[0].metadata_props.add(key="scope", value="a field newer than libonnx")
    (FOLDER / "external.data").unlink(missing_ok=True)
    onnx.save(model, FOLDER / "external.onnx", save_as_external_data=True, location="external.data", size_threshold=100)


def tvm_weights(path: Path) -> dict[str, Any]:
    """The float32 tensors of a .params file."""
    stream = io.BytesIO(path.read_bytes()[16:])

    def numbers(layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))

    names = [stream.read(numbers("<Q")[0]).decode() for _ in range(numbers("<Q")[0])]
    numbers("<Q")
    weights = {}
    for name in names:
        shape = numbers(f"<{numbers('<24xi4x')[0]}q")
        weights[name] = np.frombuffer(stream.read(numbers("<q")[0]), np.float32).reshape(shape)
    return weights


def resnet() -> None:
    """What TVM imported as onnx_resnet.json. Its importer writes the dots of names as underscores."""
    g = Graph(info("input", "float32", [1, 3, 12, 16]))
    stored = tvm_weights(FOLDER / "onnx_resnet.params")

    def layer(op: str, x: str, name: str, *more: str, **attributes: Any) -> str:
        names = [f"{name}.{part}" for part in ("weight", "bias", *more)]
        return g.op(op, x, *(g.weight(each, stored[each.replace(".", "_")]) for each in names), name=name, **attributes)

    x = layer("BatchNormalization", layer("Conv", "input", "conv1", pads=[1] * 4), "bn1", "running_mean", "running_var")
    x = g.op("MaxPool", g.op("Relu", x), kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
    y = g.op("Relu", layer("Conv", x, "layer1.0.conv1", pads=[1] * 4, strides=[2, 2]))
    y = g.op("Add", layer("Conv", y, "layer1.0.conv2", pads=[1] * 4, group=2),
             layer("Conv", x, "layer1.0.downsample", strides=[2, 2]))
    g.out("Softmax", layer("Gemm", g.op("Flatten", g.op("GlobalAveragePool", g.op("Relu", y))), "fc", transB=1), axis=1)
    model = g.model(13)
    model.graph.output[0].CopyFrom(info(g.outputs[0], "float32", [1, 5]))
    onnx.save(model, FOLDER / "resnet.onnx")


def mixer() -> None:
    """What TVM imported as relay/run/onnx_mlp_mixer.json."""
    g = Graph(info("patches", "float32", [2, 5, 6]))
    stored = tvm_weights(FOLDER.parent / "relay" / "run" / "onnx_mlp_mixer.params")

    def weights(name: str) -> list[str]:
        return [g.weight(each, stored[each.replace(".", "_")]) for each in (f"{name}.weight", f"{name}.bias")]

    def linear(x: str, name: str) -> str:
        weight, bias = weights(name)
        return g.op("Add", g.op("MatMul", x, weight, name=name), bias)

    x = g.op("Transpose", "patches", perm=[0, 2, 1])
    y = linear(x, "token.fc1")
    x = g.op("Transpose", g.op("Add", x, linear(g.op("Mul", y, g.op("Sigmoid", y)), "token.fc2")), perm=[0, 2, 1])
    y = linear(g.op("Softplus", linear(g.op("LayerNormalization", x, *weights("norm")), "channel.fc1")), "channel.fc2")
    x = g.op("Gemm", g.op("ReduceMean", g.op("Add", x, y), axes=[1], keepdims=0), *weights("head"), alpha=0.5, beta=2.0)
    g.out("LogSoftmax", x, axis=1)
    g.out("ArgMax", x, axis=1, keepdims=0)
    onnx.save(onnx.shape_inference.infer_shapes(g.model(17)), FOLDER / "mixer.onnx")


def from_the_future() -> None:
    g = Graph(helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT8E4M3FN, [2]))
    for name, dtype in (("nibbles", onnx.TensorProto.INT4), ("crumbs", onnx.TensorProto.INT2)):
        g.initializers.append(helper.make_tensor(name, dtype, [3], [1, -2, 0]))
    g.out("Teleport", g.op("Identity", "x"), "nibbles", "crumbs")
    onnx.save(helper.make_model(g.proto("main"), opset_imports=[helper.make_opsetid("", 99)], ir_version=40),
              FOLDER / "future.onnx")


def signatures() -> None:
    """Models of a line or two, in ONNX's text syntax."""
    pair = "{ y = Sub(a, b)\n z = Add(a, b) }"
    graphs = {
        "pair": "(float[3] a, float[3] b) => (float[3] y, float[3] z) " + pair,
        "reordered": "(float[3] b, float[3] a) => (float[3] z, float[3] y) " + pair,
        "exchanged": "(float[3] a, float[3] b) => (float[3] z, float[3] y) { z = Sub(a, b)\n y = Add(a, b) }",
        "renamed": "(float[3] a, float[3] b) => (float[3] p, float[3] q) { p = Sub(a, b)\n q = Add(a, b) }",
        "held": "(float[3] a, float[3] b) => (float[3] y) <float[3] b = {1, 2, 3}> { y = Add(a, b) }",
        "disputed": """(float[1,1,5] x) => (float[1,1,M] most, float[1,1,N] mean, float[1,1,K] none)
            <int64[1] first = {-1}, int64[1] last = {9223372036854775807}, int64[1] axis = {2}> {
            most = MaxPool<auto_pad = "VALID", ceil_mode = 1, kernel_shape = [2], strides = [2]>(x)
            mean = AveragePool<auto_pad = "VALID", ceil_mode = 1, kernel_shape = [2], strides = [2]>(x)
            none = Slice(x, first, last, axis, first) }""",
    }
    folder = FOLDER / "small"
    folder.mkdir(exist_ok=True)
    for name, graph in graphs.items():
        onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]> g ' + graph),
                  folder / f"{name}.onnx")
    inputs = {"a": floats([1, 5, -2]), "b": floats([4, 0.5, 7])}
    y, z = runtime.InferenceSession(folder / "pair.onnx").run(["y", "z"], inputs)
    np.savez(folder / "pair.io.npz", z=z, y=y, **inputs)
    np.savez(folder / "stray.npz", a=inputs["a"], b=floats([1, 2, 3]), bias=inputs["b"])
    np.savez(folder / "disputed.npz", x=floats([[[1, 3, 8, 4, 9]]]))


if __name__ == "__main__":
    (FOLDER / "run").mkdir(parents=True, exist_ok=True)
    for make in (recurrent, resize, windows, quantized, old_opset, attention, control, with_external_data, resnet,
                 mixer, from_the_future, signatures):
        make()
