"""Times whole processes, and prints Markdown tables."""
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
IRSCOPE = ROOT / "build/irscope"
ROUNDS = 3


@dataclass(order=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def once(*command: object, statuses: tuple[int, ...] = (0,)) -> Run:
    """GNU time gives the peak memory, since that of a child of this process would start at this one's."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        done = subprocess.run(["time", "--quiet", "-f", "%M", "-o", peak.name, *map(str, command)], text=True,
                              capture_output=True, env={**os.environ, "QT_QPA_PLATFORM": "offscreen"})
        seconds = time.perf_counter() - start
        if done.returncode not in statuses:
            raise SystemExit(f"{command[0]} failed: {done.stderr}")
        return Run(seconds, int(peak.read()) * 1024 / 1e6, done.stdout)


def best(*command: object, statuses: tuple[int, ...] = (0,)) -> Run:
    return min(once(*command, statuses=statuses) for _ in range(ROUNDS))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(title: str, *cells: str) -> None:
    print(f"\n## {title}")
    print_row(*cells)
    print("|---" * len(cells) + "|")
