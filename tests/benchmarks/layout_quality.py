#!/usr/bin/env python3
"""Measures the layout alone: its speed on make-large's shapes, and its quality against Graphviz dot."""
import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SHAPES = ["chain", "residual", "transformer", "wide", "tangled"]
MOST_BOXES_FOR_DOT = 1500

Point = tuple[float, float]
Edge = tuple[int, int, int]


@dataclass
class Graph:
    """Box 0 is the first input. Edges are (from, to, port), in operand order."""

    labels: list[str]
    edges: list[Edge]

    def size(self, box: int) -> tuple[int, int]:
        label = self.labels[box]
        return min(300, max(60, 20 + 7 * len(label))), 90 if "conv" in label or "dense" in label else 30

    def without_weights(self) -> "Graph":
        """Takes every later box that has no operand and only one user for a weight."""
        uses = [0] * len(self.labels)
        for source, target, _ in self.edges:
            uses[source] += 1
            uses[target] += 2
        kept = [box for box, count in enumerate(uses) if count > 1 or box == 0]
        number = {box: index for index, box in enumerate(kept)}
        return Graph([self.labels[box] for box in kept],
                     [(number[a], number[b], port) for a, b, port in self.edges if a in number])


def executor_graph(nodes: list[Any]) -> Graph:
    labels = [node.get("attrs", {}).get("func_name", node["op"]) for node in nodes]
    graph = Graph(labels, [])
    named: dict[str, tuple[int, int]] = {}  # a debug dump gives operands by name
    for box, node in enumerate(nodes):
        sources = [named[source] if isinstance(source, str) else source for source in node["inputs"]]
        graph.edges += [(source[0], box, source[1]) for source in sources]
        named[node["name"]] = box, 0
    return graph


def relay_graph(records: list[Any]) -> Graph:
    """Follows calls, tuples, their items and lets, which is all that the corpus networks' data flow is made of."""
    number: dict[int, int] = {}
    graph = Graph([], [])
    bound = {int(let["attrs"]["var"]): int(let["attrs"]["value"]) for let in records if let["type_key"] == "relay.Let"}

    def box_of(record: int) -> int:
        record = bound.get(record, record)
        if record not in number:
            kind, attrs = records[record]["type_key"], records[record].get("attrs", {})
            listed = attrs.get("args", attrs.get("fields"))
            operands = records[int(listed)].get("data", []) if listed else []
            sources = [box_of(int(operand)) for operand in operands + [attrs.get("tuple_value")] if operand]
            number[record] = len(graph.labels)
            graph.labels.append(records[int(attrs["op"])].get("repr_str", "call") if "op" in attrs else kind)
            graph.edges += [(source, number[record], 0) for source in sources]
        return number[record]

    for index, record in enumerate(records):
        if record["type_key"] == "relay.Call":
            box_of(index)
    return graph


def corpus_networks(shared: Path) -> Iterator[tuple[str, Graph]]:
    for pattern in ["tvm/0.19/nets/*.json", "wild/*.json"]:
        for path in sorted((shared / "corpus").glob(pattern)):
            try:
                document = json.loads(path.read_bytes())
            except ValueError:
                continue
            if "arg_nodes" in document:
                graph = executor_graph(document["nodes"])
            elif "root" in document:
                graph = relay_graph(document["nodes"])
            else:
                continue
            if len(graph.labels) >= 30:
                yield path.stem, graph


def large_graph(shared: Path, shape: str, operators: int) -> Graph:
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run([sys.executable, shared / "tools/make-large", shape, str(operators), file.name], check=True)
        return executor_graph(json.load(file)["nodes"])


def driver_input(graph: Graph, caption: int) -> str:
    lines = [f"{len(graph.labels)} {len(graph.edges)}"]
    lines += ["{} {} {}".format(*graph.size(box), caption) for box in range(len(graph.labels))]
    return "\n".join(lines + ["{} {} {}".format(*edge) for edge in graph.edges])


def run_driver(driver: Path, text: str, *flags: str) -> list[list[float]]:
    output = subprocess.run([driver, *flags], input=text, text=True, stdout=subprocess.PIPE, check=True).stdout
    return [[float(word) for word in line.split()] for line in output.splitlines()]


def our_drawing(driver: Path, graph: Graph) -> tuple[float, list[list[Point]]]:
    rows = run_driver(driver, driver_input(graph, 0), "--geometry")
    return rows[0][2] * rows[0][3], [list(zip(row[::2], row[1::2])) for row in rows[1 + len(graph.labels):]]


def dot_drawing(graph: Graph) -> tuple[float, list[list[Point]]]:
    """With our box sizes and gaps. The routes are in the order of the edges, with each curve as eight lines."""
    lines = [f'digraph {{ nodesep={28 / 72} ranksep={44 / 72} node [shape=box fixedsize=true label=""] edge [dir=none]']
    for box in range(len(graph.labels)):
        width, height = graph.size(box)
        lines.append(f"{box} [width={width / 72} height={height / 72}]")
    lines += [f"{a} -> {b} [id={index}]" for index, (a, b, _) in enumerate(graph.edges)]
    drawing = json.loads(subprocess.check_output(["dot", "-Tjson0"], input="\n".join(lines) + "}", text=True))
    routes = []
    for edge in sorted(drawing["edges"], key=lambda edge: int(edge["id"])):
        controls = [complex(*map(float, pair.split(","))) for pair in edge["pos"].split()]
        curve = controls[:1]
        for a, b, c, d in zip(controls[::3], controls[1::3], controls[2::3], controls[3::3]):
            curve += [(1 - t)**3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d
                      for t in (step / 8 for step in range(1, 9))]
        routes.append([(point.real, point.imag) for point in curve])
    _, _, right, top = map(float, drawing["bb"].split(","))
    return right * top, routes


def crossings(graph: Graph, routes: list[list[Point]]) -> int:
    """Counts for each pair of edges, so a trunk counts once for each edge in it. Edges that share a box are exempt."""
    def side(a: Point, b: Point, c: Point) -> bool:
        return (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0])

    pieces = sorted((min(a[1], b[1]), max(a[1], b[1]), a, b, edge[:2])
                    for edge, route in zip(graph.edges, routes) for a, b in zip(route, route[1:]))
    count = 0
    open_pieces: list[tuple[float, Point, Point, tuple[int, int]]] = []
    for top, bottom, a, b, ends in pieces:
        open_pieces = [piece for piece in open_pieces if piece[0] > top]
        count += sum(side(a, b, c) != side(a, b, d) and side(c, d, a) != side(c, d, b) and not {*ends} & {*others}
                     for _, c, d, others in open_pieces)
        open_pieces.append((bottom, a, b, ends))
    return count


def figures(graph: Graph, area: float, routes: list[list[Point]]) -> list[int]:
    length = sum(math.dist(a, b) for route in routes for a, b in zip(route, route[1:]))
    return [crossings(graph, routes), round(length / 1e3), round(area / 1e6)]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def report_quality(driver: Path, shared: Path) -> None:
    print_row("Network", "Boxes", "Crossings, ours / dot", "Length in 1,000 px", "Area in megapixels")
    totals = [0] * 6
    for name, whole in corpus_networks(shared):
        graph = whole.without_weights()
        if graph.edges and len(graph.labels) <= MOST_BOXES_FOR_DOT:
            row = figures(graph, *our_drawing(driver, graph)) + figures(graph, *dot_drawing(graph))
            totals = [total + figure for total, figure in zip(totals, row)]
            print_row(name, len(graph.labels), *(f"{ours} / {dots}" for ours, dots in zip(row, row[3:])))
    print_row("Total", "", *(f"{ours} / {dots}" for ours, dots in zip(totals, totals[3:])))


def report_speed(driver: Path, shared: Path) -> None:
    print_row("Shape", "Weights", "Operators", "Boxes", "ms", "MB", "Cut edges")
    for shape in SHAPES:
        for operators in [10_000, 100_000]:
            whole = large_graph(shared, shape, operators)
            folded = whole.without_weights()
            has_weights = len(whole.labels) > operators * 1.1
            for weights, graph in [("folded", folded), ("boxes", whole)] if has_weights else [("none", whole)]:
                text = driver_input(graph, 90)
                seconds, cut, _, _, megabytes = min(run_driver(driver, text)[0] for _ in range(3))
                print_row(shape, weights, operators, len(graph.labels), round(seconds * 1e3), round(megabytes),
                          round(cut))


def main() -> None:
    root = Path(__file__).resolve().parents[2]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "quality"])
    parser.add_argument("--driver", type=Path, default=root / "build/tests/layout_driver")
    parser.add_argument("--shared", type=Path, default=root.parent / "shared", help="holds corpus/ and tools/")
    arguments = parser.parse_args()
    sys.setrecursionlimit(20_000)
    (report_speed if arguments.what == "speed" else report_quality)(arguments.driver, arguments.shared)


if __name__ == "__main__":
    main()
