"""Prints what a script may rely on in a build of irscope: its flags, and each call's status, files and JSON keys.

Usage: release_answers.py PROGRAM CALLS. A call is a line of arguments, where $ROOT is the checkout.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def keys(value: object, path: str = "") -> Iterator[str]:
    """A null has no type: a later release may know the value."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    yield path
    if value is not None:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"


def answers(program: str, call: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as settings:
        arguments = [word.replace("$ROOT", str(ROOT)) for word in call.split()]
        run = subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True,
                             env={**os.environ, "XDG_CONFIG_HOME": settings})
        yield f"status {run.returncode}"
        if "--help" in arguments:
            yield from re.findall(r"^  (?:-., )?(--[a-z-]+)", run.stdout, re.MULTILINE)
        if "--json" in arguments and run.stdout:
            yield from (f"stdout{key}" for key in keys(json.loads(run.stdout)))
        for path in filter(Path.is_file, Path(folder).rglob("*")):
            yield f"wrote {path.relative_to(folder)}"
            if path.name in ("report.json", "geometry.json"):
                yield from (f"{path.name} {key}" for key in keys(json.loads(path.read_text())))


def main(program: str, calls: str) -> None:
    print(json.dumps({call: sorted(set(answers(program, call))) for call in Path(calls).read_text().splitlines()}, indent=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
