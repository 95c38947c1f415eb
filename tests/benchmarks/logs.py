"""Times listing the passes of a large log, beside grep. Run alone, it takes the size in megabytes."""
import json
import sys
import tempfile
from pathlib import Path

from measure import IRSCOPE, best, print_head, print_row

OPERATORS = 1000
TYPE = "Tensor[(1, 64, 56, 56), float32]"
PREFIXES = {"plain": "", "a time stamp on each line": "2025-01-31T10:00:00.1234567Z "}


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


def report(folder: Path, megabytes: float = 500) -> None:
    print_head("Listing a log's passes", "Lines", "File", "Dumps", "grep -c", "info --json", "Ratio", "Target",
               "Peak memory")
    log = folder / "passes.log"
    for name, prefix in PREFIXES.items():
        passes = generate(log, megabytes, prefix)
        grep = best("grep", "-c", "Running Pass", log)
        listing = best(IRSCOPE, "info", log, "--json")
        modules = json.loads(listing.output)["modules"]
        if len(modules) != passes or sum(bool(each["changed"]) for each in modules) != (passes - 1) // 4:
            raise SystemExit("the log's passes are not listed as they were written")
        print_row(name, f"{log.stat().st_size / 1e6:.0f} MB", f"{passes:,}", f"{grep.seconds:.2f} s",
                  f"{listing.seconds:.2f} s", f"{listing.seconds / grep.seconds:.1f}", "5", f"{listing.megabytes:.0f} MB")
    log.unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(Path(scratch), *map(float, sys.argv[1:2]))
