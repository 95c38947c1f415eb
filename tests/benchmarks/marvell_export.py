"""Times the Marvell export of one long region of dense layers."""
import struct
from pathlib import Path

from inputs import Inputs
from measure import IRSCOPE, ROUNDS, Rows, Run, in_proportion, once
from records import Records

REGION = "tvmgen_mrvl_main_0"
WIDTH = 4


def write_module(layers: int, is_partitioned: bool, path: Path) -> None:
    """All layers share one weight. In a partitioned module they are calls of one composite function."""
    file = Records("0.19")
    row = file.tensor_type((1, WIDTH))
    values = [index / 32 for index in range(WIDTH * WIDTH)]
    weight = file.constant((WIDTH, WIDTH), struct.pack(f"<{len(values)}f", *values), file.tensor_type((WIDTH, WIDTH)))
    attributes = file.record("relay.attrs.DenseAttrs", out_dtype="", units=0)

    def dense(operand: int) -> int:
        return file.call("nn.dense", operand, weight, attributes=attributes, checked_type=row)

    def global_variable(name: str) -> int:
        return file.expression("GlobalVar", name_hint=file.string(name), struct_info_=0)

    names = {"main": global_variable("main")}
    data = result = file.variable("data", row, row)
    functions = []
    if is_partitioned:
        operand = file.variable("operand", row, row)
        layer = file.function([operand], dense(operand), Composite=file.string("mrvl.fc_ni2no"),
                              PartitionedFromPattern=file.string("nn.dense_"))
        entry = result = file.variable("mrvl_0_i0", row, row)
        for _ in range(layers):
            result = file.call(layer, result, checked_type=row)
        names[REGION] = global_variable(REGION)
        region = file.function([entry], result, Compiler=file.string("mrvl"), Inline=file.integer(1),
                               Primitive=file.integer(1), global_symbol=file.string(REGION))
        functions += [names[REGION], region]
        result = file.call(names[REGION], data, checked_type=row)
    else:
        for _ in range(layers):
            result = dense(result)
    functions += [names["main"], file.function([data], result)]
    module = file.record(
        "IRModule", functions=file.array(*functions, type_key="Map"), global_var_map_=file.map(**names),
        attrs=file.record("DictAttrs", __dict__=file.map()), global_infos=file.map(), global_type_var_map_=file.map(),
        type_definitions=file.map(), source_map=file.record("SourceMap", source_map=file.map()))
    file.write(module, path)


def marvell_export(inputs: Inputs) -> Rows:
    for form, is_partitioned in [("partitioned module", True), ("plain model", False)]:
        def export(layers: int) -> Run:
            model = inputs.file(f"{form}-{layers}.ir", lambda path: write_module(layers, is_partitioned, path))
            return once(IRSCOPE, "convert", model, "--to", "marvell", "--no-verify", "-o", "regions")

        quarter = min(export(inputs.large // 4) for _ in range(ROUNDS))
        runs = []
        # These runs are long, and once the target holds a further one could only lower the figure.
        for _ in range(ROUNDS):
            runs.append(export(inputs.large))
            row = in_proportion(f"Marvell export, {form}, {inputs.large:,} layers", quarter, min(runs))
            if row.holds:
                break
        yield row
