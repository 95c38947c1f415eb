"""Times the interpreter beside ONNX Runtime."""
from pathlib import Path

from inputs import Inputs
from measure import IRSCOPE, ROOT, ROUNDS, Figure, Rows, Target, once

PYTHON_WITH_RUNTIME = ROOT / "build/onnxruntime/bin/python"


def resnet(inputs: Inputs) -> Rows:
    work, target = "Loading and running ResNet-50", "no slower than ONNX Runtime"
    if not PYTHON_WITH_RUNTIME.exists():
        yield Target(work, target, "micromamba is needed to install ONNX Runtime")
        return
    script = Path(__file__).with_name("resnet.py")
    once(PYTHON_WITH_RUNTIME, script, "write", inputs.folder)
    model, recorded = inputs.folder / "resnet.json", inputs.folder / "resnet.npz"
    rounds = [(float(once(PYTHON_WITH_RUNTIME, script, "run", inputs.folder).output),
               once(IRSCOPE, "run", model, "--inputs", recorded, "-o", "results.npz")) for _ in range(ROUNDS)]
    peer, run = min(seconds for seconds, _ in rounds), min(run for _, run in rounds)
    once(IRSCOPE, "verify", model, recorded, "--inputs", recorded)
    yield Target(work, target, f"{run} against {peer:.2f} s, with the same results", run.megabytes, run.seconds <= peer)
    verified = once(IRSCOPE, "convert", model, "--to", "onnx", "-o", "model.onnx")
    yield Figure("ONNX export of ResNet-50, verified", str(verified), verified.megabytes)
