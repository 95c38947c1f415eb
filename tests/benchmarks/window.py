"""Measures the GUI thread's work, through the drivers beside this file."""
import functools
import json
import shutil
import statistics
import timeit
from typing import Any

from inputs import Inputs
from measure import DRIVERS, MOST_GROWTH, ROOT, ROUNDS, Rows, Target, once
from networks import SHAPES

COPIES_IN_FRAME = 30
FRAMES_IN_STALL = 6


@functools.cache
def frame_limit() -> float:
    """In milliseconds. It follows this machine's speed at copying a screen's pixels."""
    screen, other = (memoryview(bytearray(b"\xff" * 1920 * 1080 * 4)) for _ in range(2))
    times = timeit.repeat(lambda: other.__setitem__(slice(None), screen), number=1, repeat=180)
    return COPIES_IN_FRAME * 1000 * statistics.median(times)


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
        yield Target(f"Frames, {shape}, {inputs.large:,}", f"{frame_limit():.1f} ms; 2× those at {few:,}",
                     f"{slow:.1f} ms; {growth:.1f}×; {whole:.0%} whole; sharp in {sharp:.0f} ms",
                     rounds[0][1].megabytes, slow <= frame_limit() and growth <= 2)


def stalls(inputs: Inputs) -> Rows:
    limit = FRAMES_IN_STALL * frame_limit()
    for shape in ["transformer", "wide"]:
        model = inputs.relay(shape, inputs.large)
        run = once(DRIVERS / "stall_driver", model, inputs.edited(model))
        stall, step = max((time, step) for step, time in json.loads(run.output).items())
        yield Target(f"Longest stall, {shape}, {inputs.large:,}", f"{limit:.0f} ms", f"{stall:.0f} ms ({step})",
                     run.megabytes, stall <= limit)


def tabs(inputs: Inputs) -> Rows:
    sample = ROOT / "resources/samples/small_cnn_0.6.json"
    files = [inputs.file(f"tab{number}.json", lambda path: shutil.copy(sample, path)) for number in range(80)]
    rounds = [[once(DRIVERS / "tabs_driver", *some) for some in (files[:20], files)] for _ in range(ROUNDS)]
    quarter, whole = (min(float(run.output) for run in runs) for runs in zip(*rounds))
    yield Target(f"Opening {len(files)} files as tabs", f"{MOST_GROWTH}× the GUI thread's time for a quarter",
                 f"{whole:.2f} s, {whole / quarter:.1f}×", rounds[0][1].megabytes, whole / quarter <= MOST_GROWTH)
