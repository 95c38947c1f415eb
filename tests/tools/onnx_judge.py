#!/usr/bin/env python3
"""Gives every NAME.onnx of a folder to ONNX's full checker, and runs it in ONNX Runtime on NAME.in.npz.

It writes the results to NAME.out.npz, or what went wrong to NAME.error.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

np: Any = importlib.import_module("numpy")
onnx: Any = importlib.import_module("onnx")
runtime: Any = importlib.import_module("onnxruntime")


def judge(model: Path) -> None:
    onnx.checker.check_model(str(model), full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    with np.load(model.with_suffix(".in.npz")) as arrays:
        results = session.run(None, {each.name: arrays[each.name] for each in session.get_inputs()})
    np.savez(model.with_suffix(".out.npz"), **{f"output_{place}": array for place, array in enumerate(results)})


def main() -> None:
    runtime.set_default_logger_severity(4)
    for model in sorted(Path(sys.argv[1]).glob("*.onnx")):
        error = model.with_suffix(".error")
        error.write_text("the runtime crashed", encoding="utf-8")
        try:
            judge(model)
            error.unlink()
        except Exception as cause:  # neither library has one base class for its errors
            error.write_text(f"{type(cause).__name__}: {cause}", encoding="utf-8")


if __name__ == "__main__":
    main()
