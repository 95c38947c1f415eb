"""Times the upgrade of Relay to Relax 0.26 against its upgrade to 0.19. Run alone, it takes the operators' number."""
import sys
import tempfile
from pathlib import Path

from measure import IRSCOPE, ROOT, ROUNDS, Run, once, print_head, print_row

SHAPES = ["residual", "transformer"]
MOST_RATIO = 3


def upgrade(model: Path, *flags: str) -> Run:
    """Into memory and to a new name, so that neither the disk nor the removal of a file is timed."""
    runs = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            runs.append(once(IRSCOPE, "upgrade", model, *flags, "-o", Path(memory, "output.json")))
    return min(runs)


def report(shared: Path, folder: Path, operators: int = 100_000) -> None:
    print_head(f"Relay 0.6 to Relax 0.26, {operators:,} operators", "Shape", "To 0.19", "To 0.26", "Ratio", "Peak memory",
               f"Within {MOST_RATIO}×")
    for shape in SHAPES:
        model = folder / "relay.json"
        once(sys.executable, shared / "tools/make-large", shape, operators, model, "--format", "ir")
        relay, relax = upgrade(model, "--to", "0.19"), upgrade(model, "--to", "0.26", "--no-verify")
        ratio = relax.seconds / relay.seconds
        print_row(shape, f"{relay.seconds:.2f} s", f"{relax.seconds:.2f} s", f"{ratio:.1f}×", f"{relax.megabytes:.0f} MB",
                  "yes" if ratio <= MOST_RATIO else "**no**")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(ROOT.parent / "shared", Path(scratch), *map(int, sys.argv[1:2]))
