"""Times whole processes, and holds what the parts of the benchmark give back."""
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
IRSCOPE = ROOT / "build/irscope"
DRIVERS = ROOT / "build/tests"
RAM_DISK = Path("/dev/shm")
ROUNDS = 3
# Work is in proportion to its size if four times the input takes at most this many times as much.
MOST_GROWTH = 5

Command = Sequence[object]


class Failure(Exception):
    """A command failed, or did other work than was to be timed."""


@dataclass(order=True)
class Run:
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s"


@dataclass
class Figure:
    """A measurement without a target."""

    work: str
    measured: str
    megabytes: float | None = None


@dataclass
class Target:
    """`holds` is None where nothing could be measured."""

    work: str
    target: str
    measured: str
    megabytes: float | None = None
    holds: bool | None = None


Rows = Iterator[Target | Figure]


def once(*command: object, statuses: tuple[int, ...] = (0,), disk: Path = RAM_DISK) -> Run:
    """Runs in a new folder, so an output with a relative name replaces no file and is gone afterwards.

    GNU time gives the peak memory, since that of a child of this process would start at this one's.
    """
    with tempfile.TemporaryDirectory(dir=disk) as folder, tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        done = subprocess.run(["time", "--quiet", "-f", "%M", "-o", peak.name, *map(str, command)], cwd=folder,
                              text=True, capture_output=True, env={**os.environ, "QT_QPA_PLATFORM": "offscreen"})
        seconds = time.perf_counter() - start
        if done.returncode not in statuses:
            raise Failure(f"{' '.join(map(str, command))} ended with status {done.returncode}\n{done.stderr}")
        return Run(seconds, int(peak.read()) * 1024 / 1e6, done.stdout)


def best(*commands: Command, statuses: tuple[int, ...] = (0,), disk: Path = RAM_DISK) -> list[Run]:
    """The quickest run of each command. They take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[once(*command, statuses=statuses, disk=disk) for command in commands] for _ in range(ROUNDS)]
    return [min(runs) for runs in zip(*rounds)]


def opening(model: Path) -> Command:
    """Reads the file and lays it out."""
    return IRSCOPE, "render", model, "-o", "geometry.json"


def in_proportion(work: str, quarter: Run, whole: Run) -> Target:
    seconds, memory = whole.seconds / quarter.seconds, whole.megabytes / quarter.megabytes
    return Target(work, f"{MOST_GROWTH}× the time and memory of a quarter",
                  f"{whole}, {seconds:.1f}×; memory {memory:.1f}×", whole.megabytes,
                  max(seconds, memory) <= MOST_GROWTH)


def megabytes_of(path: Path) -> float:
    return path.stat().st_size / 1e6
