"""Measures each of the product's speed targets, and says whether it holds."""
import json
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import edits
from measure import IRSCOPE, ROOT, ROUNDS, Run, best, once, print_head, print_row

SHAPES = ["chain", "residual", "transformer", "wide", "tangled"]
DRIVERS = ROOT / "build/tests"
ONNX_RUNTIME = ROOT / "build/onnxruntime"
COPIES_PER_FRAME = 30
TIMED_OUT = 124
PARSE = "import json, sys; json.load(open(sys.argv[1]))"
ROUND_TRIP = "import json, sys; json.dumps(json.load(open(sys.argv[1])), indent=2)"


def row(work: str, target: str, measured: str, peak: float, holds: bool) -> None:
    print_row(work, target, measured, f"{peak:,.0f} MB", "yes" if holds else "**no**")


def percentile_95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


class Targets:
    def __init__(self, shared: Path, folder: Path) -> None:
        self.make_large = shared / "tools/make-large"
        self.folder = folder
        self.output = folder / "output.json"
        self.copy_ms = 0.0

    def model(self, shape: str, operators: int, form: str = "graph", weight_mb: int = 0) -> Path:
        path = self.folder / f"{shape}-{operators}-{weight_mb}.{form}"
        if not path.exists():
            once(sys.executable, self.make_large, shape, operators, path, "--format", form, "--weight-mb", weight_mb)
        return path

    def edited(self, model: Path, edit: Callable[[Any], None]) -> Path:
        document = json.loads(model.read_bytes())
        edit(document)
        path = self.folder / "edited.json"
        path.write_text(json.dumps(document))
        return path

    def geometry(self, shape: str, operators: int) -> Run:
        """To a RAM disk, since Python's parsing, which it is held against, flushes no file."""
        with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            return best(IRSCOPE, "render", self.model(shape, operators), "-o", Path(memory, "output.json"), "--force")

    def layout(self) -> None:
        small = {shape: self.geometry(shape, 10_000) for shape in SHAPES}
        base = small["residual"]
        dot = once("timeout", 120 * base.seconds, "dot", "-Tplain", "-o", self.output,
                   self.model("residual", 10_000, "dot"), statuses=(0, TIMED_OUT))
        lead = dot.seconds / base.seconds
        ending = "stopped" if lead >= 120 else "done"
        row("Geometry, residual, 10,000", "100× faster than dot",
            f"{base.seconds:.2f} s; dot {ending} at {lead:.0f}×", base.megabytes, lead >= 100)
        for shape, run in small.items():
            if run is not base:
                ratio = run.seconds / base.seconds
                row(f"Geometry, {shape}, 10,000", "3× residual", f"{run.seconds:.2f} s, {ratio:.1f}×", run.megabytes,
                    ratio <= 3)
        for shape in SHAPES:
            run = self.geometry(shape, 100_000)
            python = best(sys.executable, "-c", PARSE, self.model(shape, 100_000))
            growth, share = run.seconds / small[shape].seconds, run.seconds / python.seconds
            row(f"Geometry, {shape}, 100,000", "half of Python's parsing; 15× its 10,000; 1 GB",
                f"{run.seconds:.2f} s against {python.seconds:.2f} s, {share:.2f}×; {growth:.1f}×", run.megabytes,
                share <= 0.5 and growth <= 15 and run.megabytes < 1000)

    def frames(self) -> None:
        for shape in SHAPES:
            runs = [[once(DRIVERS / "frame_driver", self.model(shape, size)) for size in (1_000, 100_000)]
                    for _ in range(ROUNDS)]
            small, large = ([json.loads(run.output) for run in of_size] for of_size in zip(*runs))
            self.copy_ms = statistics.median(time for result in large for time in result["copies"])

            def times(results: list[Any], level: str) -> list[float]:
                return [time for result in results for time in result["levels"][level]["times"]]

            levels = large[0]["levels"]
            growth = max(statistics.median(times(large, level)) / statistics.median(times(small, level))
                         for level in levels)
            slow = max(percentile_95(times(large, level)) for level in levels)
            sharp = min(max(result["sharpening"]) for result in large)
            whole = min(sum(result["levels"][level]["sharp"] for result in large) / len(times(large, level))
                        for level in levels if level != "zooming")
            copies = slow / self.copy_ms
            row(f"Frames, {shape}, 100,000", f"2× those at 1,000; {COPIES_PER_FRAME} copies",
                f"{growth:.1f}×; {slow:.1f} ms, {copies:.0f} copies; {whole:.0%} whole; sharp in {sharp:.0f} ms",
                runs[0][1].megabytes, growth <= 2 and copies <= COPIES_PER_FRAME)

    def stalls(self) -> None:
        """After frames(), which times a copy."""
        for shape in ["transformer", "wide"]:
            model = self.model(shape, 100_000, "ir")
            run = once(DRIVERS / "stall_driver", model, self.edited(model, edits.edit_records))
            stall, step = max((time, step) for step, time in json.loads(run.output).items())
            copies = stall / self.copy_ms
            row(f"Longest stall, {shape}, 100,000", f"{6 * COPIES_PER_FRAME} copies",
                f"{stall:.0f} ms, {copies:.0f} copies ({step})", run.megabytes, copies <= 6 * COPIES_PER_FRAME)

    def upgrade(self, work: str, model: Path, least_lead: int, most_memory: float, *flags: str) -> None:
        python = best(sys.executable, "-c", ROUND_TRIP, model)

        def fresh(output: Path, *command: object) -> Run:
            """Replacing a file would also time the removal of the old one."""
            runs = []
            for _ in range(ROUNDS):
                output.unlink(missing_ok=True)
                runs.append(once(*command, output))
            return min(runs)

        flushed = fresh(self.output, IRSCOPE, "upgrade", model, *flags, "-o")
        with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            run = fresh(Path(memory, "output.json"), IRSCOPE, "upgrade", model, *flags, "-o")
            copy = fresh(Path(memory, "output.json"), shutil.which("cp"), model)
        lead, memory_ratio = python.seconds / run.seconds, run.megabytes * 1e6 / model.stat().st_size
        row(work, f"{least_lead}× faster than Python; {most_memory}× the file",
            f"{run.seconds:.2f} s, {lead:.1f}×; {memory_ratio:.2f}×; flushed to disk {flushed.seconds:.2f} s;"
            f" cp {copy.seconds:.2f} s", run.megabytes, lead >= least_lead and memory_ratio <= most_memory)

    def upgrades(self) -> None:
        self.upgrade("Upgrade to 0.9, transformer, 100,000", self.model("transformer", 100_000, "ir"), 10, 3,
                     "--to", "0.9")
        self.upgrade("Upgrade with 500 MB of weights", self.model("residual", 1_000, "ir", 500), 5, 1.3)

    def inference(self) -> None:
        """Opening is reading the file and laying it out."""
        typed = self.model("transformer", 100_000, "ir")
        for version in ("0.6", "0.19"):
            if version != "0.6":
                once(IRSCOPE, "upgrade", typed, "--to", version, "-o", self.folder / "upgraded.json", "--force")
                typed = self.folder / "upgraded.json"
            untyped = self.folder / "untyped.json"
            untyped.write_bytes(re.sub(rb'("_checked_type_": ?)"\d+"', rb'\1"0"', typed.read_bytes()))
            stored, inferred = (best(IRSCOPE, "render", path, "-o", self.output, "--force") for path in (typed, untyped))
            ratio = inferred.seconds / stored.seconds
            row(f"Opening untyped Relay {version}, transformer, 100,000", "1.25× the typed file",
                f"{inferred.seconds:.2f} s, {ratio:.2f}×", inferred.megabytes, ratio <= 1.25)

    def resnet(self) -> None:
        work, target = "Loading and running ResNet-50", "no slower than ONNX Runtime"
        python = ONNX_RUNTIME / "bin/python"
        if not python.exists():
            print_row(work, target, "skipped: micromamba is needed to install ONNX Runtime", "", "")
            return
        script = Path(__file__).with_name("resnet.py")
        once(python, script, "write", self.folder)
        peer = min(float(once(python, script, "run", self.folder).output) for _ in range(ROUNDS))
        model, recorded = self.folder / "resnet.json", self.folder / "resnet.npz"
        run = best(IRSCOPE, "run", model, "--inputs", recorded, "-o", self.folder / "results.npz", "--force")
        once(IRSCOPE, "verify", model, recorded, "--inputs", recorded)
        row(work, target, f"{run.seconds:.2f} s against {peer:.2f} s, with the same results", run.megabytes,
            run.seconds <= peer)

    def diffs(self) -> None:
        for shape, form in [(shape, "graph") for shape in SHAPES] + [("transformer", "ir")]:
            before = self.model(shape, 100_000, form)
            after = self.edited(before, edits.edit_records if form == "ir" else edits.edit_executor_graph)
            reading = sum(best(IRSCOPE, "info", path).seconds for path in (before, after))
            run = best(IRSCOPE, "diff", before, after, "--json", statuses=(1,))
            found = sum(len(json.loads(run.output)[key]) for key in ("added", "removed", "changed"))
            ratio = run.seconds / reading
            row(f"Diff, {shape}{' as IR' if form == 'ir' else ''}, 100,000", "finds 10; 3× reading both",
                f"{found}; {run.seconds:.2f} s, {ratio:.1f}×", run.megabytes, found == edits.EDIT_COUNT and ratio <= 3)


def report(shared: Path, folder: Path, parts: list[str]) -> None:
    targets = Targets(shared, folder)
    steps = {"layout": [targets.layout], "window": [targets.frames, targets.stalls], "upgrade": [targets.upgrades],
             "diff": [targets.diffs], "types": [targets.inference], "run": [targets.resnet]}
    chosen = [step for part in parts for step in steps.get(part, [])]
    if chosen:
        print_head("Targets", "Work", "Target", "Measured", "Peak memory", "Holds")
    for step in chosen:
        step()
