"""The generated files of one run. Each is written when it is first asked for."""
import json
from collections.abc import Callable
from pathlib import Path

import edits
from networks import Network, write_dot, write_executor_graph, write_relay


class Inputs:
    def __init__(self, folder: Path, corpus: Path, divisor: int) -> None:
        self.folder, self.corpus, self.divisor = folder, corpus, divisor
        self.large = self.scaled(100_000)
        self.weight_megabytes = self.scaled(500)

    def scaled(self, size: int) -> int:
        return max(1, size // self.divisor)

    def file(self, name: str, write: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            write(path)
        return path

    def executor_graph(self, shape: str, operators: int) -> Path:
        return self.file(f"{shape}-{operators}.graph",
                         lambda path: write_executor_graph(Network(shape, operators), path))

    def relay(self, shape: str, operators: int) -> Path:
        return self.file(f"{shape}-{operators}.ir", lambda path: write_relay(Network(shape, operators), path))

    def dot(self, shape: str, operators: int) -> Path:
        return self.file(f"{shape}-{operators}.dot", lambda path: write_dot(Network(shape, operators), path))

    def relay_with_weights(self) -> Path:
        return self.file("weights.ir",
                         lambda path: write_relay(Network("residual", 1_000), path, self.weight_megabytes * 10**6))

    def edited(self, model: Path) -> Path:
        def write(path: Path) -> None:
            document = json.loads(model.read_bytes())
            (edits.edit_records if "root" in document else edits.edit_executor_graph)(document)
            path.write_text(json.dumps(document))

        return self.file(f"edited-{model.name}", write)
