"""Times reading and laying out a graph."""
import re
import sys
from pathlib import Path

from inputs import Inputs
from measure import IRSCOPE, Rows, Target, best, in_proportion, once, opening
from networks import SHAPES
from records import Records

PARSE = "import json, sys; json.load(open(sys.argv[1]))"
TIMED_OUT = 124


def geometry(inputs: Inputs) -> Rows:
    tenth = inputs.large // 10
    small = dict(zip(SHAPES, best(*(opening(inputs.executor_graph(shape, tenth)) for shape in SHAPES))))
    base = small["residual"]
    dot = once("timeout", 120 * base.seconds, "dot", "-Tplain", "-o", "plain.txt", inputs.dot("residual", tenth),
               statuses=(0, TIMED_OUT))
    lead = dot.seconds / base.seconds
    yield Target(f"Geometry, residual, {tenth:,}", "100× faster than dot",
                 f"{base}; dot {'stopped' if lead >= 120 else 'done'} at {lead:.0f}×", base.megabytes, lead >= 100)
    for shape, run in small.items():
        if run is not base:
            ratio = run.seconds / base.seconds
            yield Target(f"Geometry, {shape}, {tenth:,}", "3× residual", f"{run}, {ratio:.1f}×", run.megabytes,
                         ratio <= 3)
    for shape in SHAPES:
        model = inputs.executor_graph(shape, inputs.large)
        run, python = best(opening(model), (sys.executable, "-c", PARSE, model))
        share, growth = run.seconds / python.seconds, run.seconds / small[shape].seconds
        yield Target(f"Geometry, {shape}, {inputs.large:,}", f"half of Python's parsing; 15× its {tenth:,}; 1,000 MB",
                     f"{run} against {python}, {share:.2f}×; {growth:.1f}×", run.megabytes,
                     share <= 0.5 and growth <= 15 and run.megabytes < 1000)


def inference(inputs: Inputs) -> Rows:
    old = inputs.relay("transformer", inputs.large)
    new = inputs.file("upgraded.ir", lambda path: once(IRSCOPE, "upgrade", old, "--to", "0.19", "-o", path))
    for release, typed in [("0.6", old), ("0.19", new)]:
        untyped = inputs.file(f"untyped-{typed.name}", lambda path: path.write_bytes(
            re.sub(rb'("_checked_type_": ?)"\d+"', rb'\1"0"', typed.read_bytes())))
        stored, inferred = best(opening(typed), opening(untyped))
        ratio = inferred.seconds / stored.seconds
        yield Target(f"Opening untyped Relay {release}, transformer, {inputs.large:,}", "1.25× the typed file",
                     f"{inferred} against {stored}, {ratio:.2f}×", inferred.megabytes, ratio <= 1.25)


def write_ladder(arms: int, path: Path) -> None:
    """Each arm reads an input of its own, which all the `else` around it must pass on."""
    file = Records("0.19")
    condition = file.variable("condition", file.tensor_type((), "bool"))
    values = [file.variable(f"x{arm}", file.tensor_type((4,))) for arm in range(arms + 1)]
    rest = values[0]
    for value in values[1:]:
        rest = file.expression("relay.If", cond=condition, true_branch=file.call("exp", value), false_branch=rest)
    file.write(file.function([condition, *values], rest), path)


def ladder(inputs: Inputs) -> Rows:
    arms = inputs.scaled(8_000)
    models = [inputs.file(f"ladder-{count}.ir", lambda path: write_ladder(count, path)) for count in (arms // 4, arms)]
    yield in_proportion(f"Opening an else-if ladder of {arms:,} arms", *best(*map(opening, models)))
