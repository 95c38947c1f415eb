"""Times finding ten edits in a large graph."""
import json
from pathlib import Path

from edits import EDIT_COUNT
from inputs import Inputs
from measure import IRSCOPE, Command, Rows, Target, best, in_proportion
from networks import SHAPES

SAME_OR_DIFFERENT = (0, 1)


def diffs(inputs: Inputs) -> Rows:
    def comparing(model: Path) -> Command:
        return IRSCOPE, "diff", model, inputs.edited(model), "--json"

    models = {shape: inputs.executor_graph(shape, inputs.large) for shape in SHAPES}
    models["transformer as Relay"] = inputs.relay("transformer", inputs.large)
    for name, model in models.items():
        reading = [(IRSCOPE, "info", path) for path in (model, inputs.edited(model))]
        # One shape is enough to show how the time grows.
        smaller = [comparing(inputs.executor_graph(name, inputs.large // 4))] if name == "residual" else []
        run, old, new, *quarter = best(comparing(model), *reading, *smaller, statuses=SAME_OR_DIFFERENT)
        differences = json.loads(run.output)
        found = sum(len(differences[key]) for key in ("added", "removed", "changed"))
        ratio = run.seconds / (old.seconds + new.seconds)
        work = f"Diff, {name}, {inputs.large:,}"
        yield Target(work, f"finds {EDIT_COUNT} edits; 3× reading both", f"{found}; {run}, {ratio:.1f}×",
                     run.megabytes, found == EDIT_COUNT and ratio <= 3)
        if quarter:
            yield in_proportion(work, quarter[0], run)
