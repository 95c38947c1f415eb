"""Times the commands that have no target, once each, on large graphs."""
import json
from pathlib import Path

from inputs import Inputs
from measure import IRSCOPE, Figure, Rows, once
from networks import Network, kernel_of


def write_trace(network: Network, path: Path) -> None:
    """As TVM's debug executor does, with an event at each end of a node's run."""
    events = [{"ts": 10 * node + offset, "tid": 1, "pid": 1, "name": f"{kernel_of(operator)}_{node}", "ph": phase}
              for node, (operator, _) in network.calls.items() for phase, offset in [("B", 0), ("E", 1 + node % 9)]]
    path.write_text(json.dumps({"displayTimeUnit": "ns", "traceEvents": events}))


def other_commands(inputs: Inputs) -> Rows:
    shape, size = "transformer", inputs.large
    model, graph = inputs.relay(shape, size), inputs.executor_graph(shape, size)
    trace = inputs.file("trace.json", lambda path: write_trace(Network(shape, size), path))
    against = ["--against", inputs.edited(model), "--no-verify"]
    commands: dict[str, list[object]] = {
        "Totals by block": ["info", model, "--totals", "--blocks"],
        "Picture of the blocks": ["render", model, "--blocks", "-o", "blocks.svg"],
        "Report as HTML": ["report", model, "-o", "report.html"],
        "Report as PDF": ["report", model, "-o", "report.pdf"],
        "Report as JSON": ["report", model, "-o", "report.json"],
        "Report of ten edits as HTML": ["report", model, *against, "-o", "report.html"],
        "Report of ten edits as PDF": ["report", model, *against, "-o", "report.pdf"],
        "Report with a time for each kernel": ["report", graph, "--timings", trace, "-o", "report.html"],
        "Running": ["run", model, "-o", "results.npz"],
        "ONNX export, verified": ["convert", model, "--to", "onnx", "-o", "model.onnx"],
    }
    for work, arguments in commands.items():
        run = once(IRSCOPE, *arguments)
        yield Figure(f"{work}, {shape}, {size:,}", str(run), run.megabytes)
    run = once(IRSCOPE, "render", inputs.executor_graph("chain", 10 * size), "-o", "geometry.json")
    yield Figure(f"Geometry, chain, {10 * size:,}", str(run), run.megabytes)
