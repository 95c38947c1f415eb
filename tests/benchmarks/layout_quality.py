"""Compares the layout's quality with that of Graphviz dot."""
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inputs import Inputs
from measure import DRIVERS, Figure, Rows, Target
from networks import SHAPES

MOST_BOXES_FOR_DOT = 1500
MOST_LENGTH = 1.05
GENERATED_OPERATORS = 200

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


def corpus_networks(corpus: Path) -> Iterator[Graph]:
    for pattern in ["tvm/0.19/nets/*.json", "wild/*.json"]:
        for path in sorted(corpus.glob(pattern)):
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
                graph = graph.without_weights()
                if graph.edges and len(graph.labels) <= MOST_BOXES_FOR_DOT:
                    yield graph


def our_drawing(graph: Graph) -> tuple[float, list[list[Point]]]:
    lines = [f"{len(graph.labels)} {len(graph.edges)}"]
    lines += ["{} {}".format(*graph.size(box)) for box in range(len(graph.labels))]
    lines += ["{} {} {}".format(*edge) for edge in graph.edges]
    output = subprocess.check_output([DRIVERS / "layout_driver"], input="\n".join(lines), text=True)
    (width, height), *routes = ([float(word) for word in line.split()] for line in output.splitlines())
    return width * height, [list(zip(route[::2], route[1::2])) for route in routes]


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


def figures(graph: Graph, area: float, routes: list[list[Point]]) -> list[float]:
    length = sum(math.dist(a, b) for route in routes for a, b in zip(route, route[1:]))
    return [crossings(graph, routes), length, area / 1e6]


def layout_quality(inputs: Inputs) -> Rows:
    """The targets are set for real networks. Generated ones stand in for them with figures only."""
    sys.setrecursionlimit(20_000)
    real = list(corpus_networks(inputs.corpus))
    generated = (inputs.executor_graph(shape, GENERATED_OPERATORS) for shape in SHAPES)
    graphs = real or [executor_graph(json.loads(path.read_bytes())["nodes"]).without_weights() for path in generated]
    ours, dots = ([sum(column) for column in zip(*(figures(graph, *draw(graph)) for graph in graphs))]
                  for draw in (our_drawing, dot_drawing))
    ratio = ours[1] / dots[1]
    networks = f"{len(graphs)} {'real' if real else 'generated'} networks"
    for name, target, measured, holds in [
        ("Crossings", "no more than dot's", f"{ours[0]:,} against dot's {dots[0]:,}", ours[0] <= dots[0]),
        ("Edge length", f"{MOST_LENGTH}× dot's", f"{ours[1]:,.0f} pixels against dot's {dots[1]:,.0f}, {ratio:.2f}×",
         ratio <= MOST_LENGTH),
    ]:
        if real:
            yield Target(f"{name}, {networks}", target, measured, holds=holds)
        else:
            yield Target(f"{name}, real networks", target, "needs the corpus: see `--shared`, and the other figures")
            yield Figure(f"{name}, {networks}", measured)
    yield Figure(f"Area, {networks}", f"{ours[2]:,.0f} megapixels against dot's {dots[2]:,.0f}")
