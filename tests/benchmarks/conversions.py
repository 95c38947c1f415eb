"""Times the upgrades and the ONNX export."""
import sys
from pathlib import Path

from inputs import Inputs
from measure import IRSCOPE, Command, Figure, Rows, Target, best, megabytes_of, opening

ROUND_TRIP = "import json, sys; json.dumps(json.load(open(sys.argv[1])), indent=2)"
TYPICAL_SHAPES = ["residual", "transformer"]


def upgrading(model: Path, *flags: str) -> Command:
    return IRSCOPE, "upgrade", model, *flags, "-o", "upgraded.json"


def exporting(model: Path) -> Command:
    return IRSCOPE, "convert", model, "--to", "onnx", "--no-verify", "-o", "model.onnx"


def upgrades(inputs: Inputs) -> Rows:
    records, weights = inputs.relay("transformer", inputs.large), inputs.relay_with_weights()
    for work, model, command, least_lead, most_memory in [
        (f"Upgrade to 0.9, transformer, {inputs.large:,}", records, upgrading(records, "--to", "0.9"), 10, 3),
        (f"Upgrade with {inputs.weight_megabytes} MB of weights", weights, upgrading(weights), 5, 1.3),
    ]:
        run, python, copy = best(command, (sys.executable, "-c", ROUND_TRIP, model), ("cp", model, "."))
        lead, memory = python.seconds / run.seconds, run.megabytes / megabytes_of(model)
        yield Target(work, f"{least_lead}× faster than Python; {most_memory}× the file in memory",
                     f"{run} against {python}, {lead:.1f}×; {memory:.2f}× of {megabytes_of(model):.0f} MB",
                     run.megabytes, lead >= least_lead and memory <= most_memory)
        [flushed] = best(command, disk=inputs.folder)
        yield Figure(f"{work}, flushed to a disk", f"{flushed}; `cp` to the RAM disk takes {copy}", flushed.megabytes)


def relay_to_relax(inputs: Inputs) -> Rows:
    for shape in TYPICAL_SHAPES:
        model = inputs.relay(shape, inputs.large)
        relay, relax = best(upgrading(model, "--to", "0.19"), upgrading(model, "--to", "0.26", "--no-verify"))
        ratio = relax.seconds / relay.seconds
        yield Target(f"Relay 0.6 to Relax 0.26, {shape}, {inputs.large:,}", "3× the upgrade to 0.19",
                     f"{relax} against {relay}, {ratio:.1f}×", relax.megabytes, ratio <= 3)


def onnx_export(inputs: Inputs) -> Rows:
    for shape in TYPICAL_SHAPES:
        model = inputs.relay(shape, inputs.large)
        run, opened = best(exporting(model), opening(model))
        ratio = run.seconds / opened.seconds
        yield Target(f"ONNX export, {shape}, {inputs.large:,}", "2× opening", f"{run} against {opened}, {ratio:.1f}×",
                     run.megabytes, ratio <= 2)
    [run] = best(exporting(inputs.relay_with_weights()))
    ratio = run.megabytes / inputs.weight_megabytes
    yield Target(f"ONNX export with {inputs.weight_megabytes} MB of weights", "1.5× the weights in memory",
                 f"{run}; {ratio:.2f}×", run.megabytes, ratio <= 1.5)
