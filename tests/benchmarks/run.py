"""Runs the benchmarks and prints their tables. docs/performance.md describes the methods."""
import argparse
import tempfile
from pathlib import Path

import layout_quality
import logs
import marvell_export
import mlir_text
import onnx_export
import relay_text
import relay_to_relax
import targets
import tosa_import
from measure import ROOT

PARTS = ["layout", "window", "upgrade", "diff", "types", "run", "onnx", "quality", "tosa", "logs", "mlir", "relax", "relay",
         "marvell"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark.sh", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds corpus/ and tools/")
    arguments = parser.parse_args()
    if not (arguments.shared / "tools/make-large").exists():
        parser.error(f"{arguments.shared} has no tools/make-large, which writes the inputs")
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
        targets.report(arguments.shared, Path(folder), arguments.only)
        if "onnx" in arguments.only:
            onnx_export.report(arguments.shared, Path(folder))
        if "marvell" in arguments.only:
            marvell_export.report(arguments.shared, Path(folder))
        if "quality" in arguments.only:
            layout_quality.report(arguments.shared)
        if "logs" in arguments.only:
            logs.report(Path(folder))
        if "mlir" in arguments.only:
            mlir_text.report(Path(folder))
        if "relay" in arguments.only:
            relay_text.report(Path(folder))
        if "relax" in arguments.only:
            relay_to_relax.report(arguments.shared, Path(folder))
        if "tosa" in arguments.only:
            tosa_import.report(Path(folder))


if __name__ == "__main__":
    main()
