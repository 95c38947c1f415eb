"""Measures the GUI thread's work, through the drivers beside this file."""
import json
import shutil
import statistics
from typing import Any

from inputs import Inputs
from measure import DRIVERS, MOST_GROWTH, ROOT, ROUNDS, Rows, Target, once
from networks import SHAPES

FRAME_MS = 16
STALL_MS = 100


def frame_times(results: list[Any], level: str) -> list[float]:
    return [time for result in results for time in result["levels"][level]["times"]]


def frames(inputs: Inputs) -> Rows:
    few = 1_000
    for shape in SHAPES:
        rounds = [[once(DRIVERS / "frame_driver", inputs.executor_graph(shape, size)) for size in (few, inputs.large)]
                  for _ in range(inputs.scaled(ROUNDS))]
        small, large = ([json.loads(run.output) for run in of_size] for of_size in zip(*rounds))
        levels = large[0]["levels"]
        growth = max(statistics.median(frame_times(large, level)) / statistics.median(frame_times(small, level))
                     for level in levels)
        slow = max(statistics.quantiles(frame_times(large, level), n=20)[-1] for level in levels)
        sharp = min(max(result["sharpening"]) for result in large)
        whole = min(sum(result["levels"][level]["sharp"] for result in large) / len(frame_times(large, level))
                    for level in levels if level != "zooming")
        yield Target(f"Frames, {shape}, {inputs.large:,}", f"{FRAME_MS} ms; 2× those at {few:,}",
                     f"{slow:.1f} ms; {growth:.1f}×; {whole:.0%} whole; sharp in {sharp:.0f} ms",
                     rounds[0][1].megabytes, slow <= FRAME_MS and growth <= 2)


def stalls(inputs: Inputs) -> Rows:
    for shape in ["transformer", "wide"]:
        model = inputs.relay(shape, inputs.large)
        run = once(DRIVERS / "stall_driver", model, inputs.edited(model))
        stall, step = max((time, step) for step, time in json.loads(run.output).items())
        yield Target(f"Longest stall, {shape}, {inputs.large:,}", f"{STALL_MS} ms", f"{stall:.0f} ms ({step})",
                     run.megabytes, stall <= STALL_MS)


def tabs(inputs: Inputs) -> Rows:
    sample = ROOT / "resources/samples/small_cnn_0.6.json"
    files = [inputs.file(f"tab{number}.json", lambda path: shutil.copy(sample, path)) for number in range(80)]
    rounds = [[once(DRIVERS / "tabs_driver", *some) for some in (files[:20], files)] for _ in range(ROUNDS)]
    quarter, whole = (min(float(run.output) for run in runs) for runs in zip(*rounds))
    yield Target(f"Opening {len(files)} files as tabs", f"{MOST_GROWTH}× the GUI thread's time for a quarter",
                 f"{whole:.2f} s, {whole / quarter:.1f}×", rounds[0][1].megabytes, whole / quarter <= MOST_GROWTH)
