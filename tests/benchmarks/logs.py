"""Times listing the passes of a large log, beside grep."""
import json
from pathlib import Path

from inputs import Inputs
from measure import IRSCOPE, Failure, Rows, Target, best, megabytes_of

OPERATORS = 1000
TYPE = "Tensor[(1, 64, 56, 56), float32]"
PREFIXES = {"": "", ", with a time stamp on each line": "2025-01-31T10:00:00.1234567Z "}


def dump(version: int) -> list[str]:
    """Versions differ in their last call only."""
    calls = [f"  %{n} = add({f'%{n - 1}' if n else '%x'} /* ty={TYPE} */, %x) /* ty={TYPE} */;"
             for n in range(OPERATORS - 1)]
    return [f"def @main(%x: {TYPE}) -> {TYPE} {{", *calls,
            f"  nn.leaky_relu(%{OPERATORS - 2}, alpha={version}f) /* ty={TYPE} */", "}", "", ""]


def generate(path: Path, megabytes: float, prefix: str) -> int:
    """Every fourth pass changes something. Gives the number of passes."""
    passes = 0
    with open(path, "w") as file:
        while file.tell() < megabytes * 1e6:
            header = f"After Running Pass: The meta data of the pass - pass name: Pass{passes}, opt_level: 0"
            file.writelines(f"{prefix}{line}\n" for line in [header, "", *dump(passes // 4)])
            passes += 1
    return passes


def logs(inputs: Inputs) -> Rows:
    log = inputs.folder / "passes.log"
    for form, prefix in PREFIXES.items():
        passes = generate(log, inputs.scaled(500), prefix)
        run, grep = best((IRSCOPE, "info", log, "--json"), ("grep", "-c", "Running Pass", log))
        modules = json.loads(run.output)["modules"]
        if len(modules) != passes or sum(bool(each["changed"]) for each in modules) != (passes - 1) // 4:
            raise Failure("the log's passes are not listed as they were written")
        ratio = run.seconds / grep.seconds
        yield Target(f"Listing a log of {megabytes_of(log):.0f} MB{form}", "5× grep",
                     f"{run} against {grep}, {ratio:.1f}×", run.megabytes, ratio <= 5)
    log.unlink()
