"""Grows networks of five shapes to any size, and writes them as executor graphs, Relay 0.6 and Graphviz source."""
import random
import struct
from collections.abc import Callable
from pathlib import Path

from records import Records, nested

# Every value has this shape, so that any wiring is well typed.
ROW = (1, 64)
DATA, MASK = 0, 1


class Network:
    """Nodes are numbered in the order of their making. The two inputs come first, and the result last."""

    def __init__(self, shape: str, least_operators: int) -> None:
        self.size = 2
        self.calls: dict[int, tuple[str, tuple[int, ...]]] = {}
        self.random = random.Random(7)
        end = self.call("add", DATA, MASK)
        while len(self.calls) < least_operators:
            end = SHAPES[shape](self, end)

    def call(self, operator: str, *operands: int) -> int:
        self.calls[self.size] = operator, operands
        self.size += 1
        return self.size - 1

    def weighted(self, value: int) -> int:
        """Multiplies by a new weight, which is a node without a call."""
        self.size += 1
        return self.call("multiply", value, self.size - 1)

    def layer(self, value: int) -> int:
        return self.call("nn.relu", self.weighted(value))

    def total(self, terms: list[int]) -> int:
        """A balanced tree of sums."""
        while len(terms) > 1:
            terms = [self.call("add", *terms[at:at + 2]) if at + 1 < len(terms) else terms[at]
                     for at in range(0, len(terms), 2)]
        return terms[0]

    def chain_link(self, entry: int) -> int:
        return self.call("tanh", entry)

    def residual_unit(self, entry: int) -> int:
        branch = self.weighted(self.layer(entry))
        return self.call("nn.relu", self.call("add", entry, branch))

    def attention_head(self, entry: int) -> int:
        """All heads of the network read the one mask, whose edges so span the whole picture."""
        query, key, value = self.weighted(entry), self.weighted(entry), self.weighted(entry)
        masked = self.call("add", self.call("multiply", query, key), MASK)
        return self.call("multiply", self.call("sigmoid", masked), value)

    def transformer_layer(self, entry: int) -> int:
        attended = self.call("add", entry, self.total([self.attention_head(entry) for _ in range(8)]))
        return self.call("add", attended, self.layer(attended))

    def fan(self, entry: int) -> int:
        return self.total([self.chain_link(self.call("exp", entry)) for _ in range(300)])

    def tangle(self, entry: int) -> int:
        """Forty sums, each of two of the twelve nodes before it. Those that nothing reads are added up."""
        cell = range(entry, entry + 41)
        read: set[int] = set()
        for place in range(1, len(cell)):
            operands = [self.random.choice(cell[max(0, place - 12):place]) for _ in range(2)]
            read.update(operands)
            self.call("add", *operands)
        return self.total([node for node in cell if node not in read])


SHAPES: dict[str, Callable[[Network, int], int]] = {
    "chain": Network.chain_link, "residual": Network.residual_unit, "transformer": Network.transformer_layer,
    "wide": Network.fan, "tangled": Network.tangle}


def kernel_of(operator: str) -> str:
    return f"fused_{operator}".replace(".", "_")


def write_executor_graph(network: Network, path: Path) -> None:
    def entries(nodes: tuple[int, ...], depth: int) -> str:
        return nested("[]", [nested("[]", (node, 0, 0), depth + 1) for node in nodes], depth)

    def node_text(node: int) -> str:
        if node not in network.calls:
            return nested("{}", ['"op": "null"', f'"name": "p{node}"', '"inputs": []'], 2)
        operator, operands = network.calls[node]
        kernel = kernel_of(operator)
        settings = ['"flatten_data": "0"', f'"func_name": "{kernel}"', f'"num_inputs": "{len(operands)}"',
                    '"num_outputs": "1"']
        return nested("{}", ['"op": "tvm_op"', f'"name": "{kernel}_{node}"', f'"inputs": {entries(operands, 3)}',
                             f'"attrs": {nested("{}", settings, 3)}'], 2)

    def column(name: str, kind: str, cells: list[str]) -> str:
        return f'"{name}": ' + nested("[]", [f'"{kind}"', nested("[]", cells, 3)], 2)

    nodes = range(network.size)
    columns = [column("dltype", "list_str", ['"float32"'] * len(nodes)),
               column("shape", "list_shape", [nested("[]", ROW, 4)] * len(nodes)),
               column("storage_id", "list_int", list(map(str, nodes)))]
    members = {"nodes": nested("[]", map(node_text, nodes), 1),
               "arg_nodes": nested("[]", [node for node in nodes if node not in network.calls], 1),
               "heads": entries((nodes[-1],), 1), "attrs": nested("{}", columns, 1),
               "node_row_ptr": nested("[]", range(len(nodes) + 1), 1)}
    path.write_text(nested("{}", [f'"{key}": {text}' for key, text in members.items()], 0))


def write_relay(network: Network, path: Path, weight_bytes: int = 0) -> None:
    """Weights are parameters and calls are typed. With `weight_bytes` they are constants of that size in all, which
    have many rows, and types are left to inference."""
    file = Records("0.6")
    weights = network.size - len(network.calls) - 2
    record_of: list[int] = []
    parameters = []
    for node in range(network.size):
        if node in network.calls:
            operator, operands = network.calls[node]
            record_of.append(file.call(operator, *[record_of[operand] for operand in operands],
                                       checked_type=0 if weight_bytes else file.tensor_type(ROW)))
        elif weight_bytes and node > MASK:
            row = struct.pack(f"<{ROW[1]}f", *[network.random.uniform(-1, 1) for _ in range(ROW[1])])
            rows = max(1, weight_bytes // len(row) // weights)
            record_of.append(file.constant((rows, ROW[1]), row * rows))
        else:
            record_of.append(file.variable(f"p{node}", file.tensor_type(ROW)))
            parameters.append(record_of[-1])
    file.write(file.function(parameters, record_of[-1]), path)


def write_dot(network: Network, path: Path) -> None:
    """Without the weights, which irscope draws inside the boxes that use them."""
    labels = {DATA: "input", MASK: "input"} | {node: operator for node, (operator, _) in network.calls.items()}
    with open(path, "w") as file:
        file.write("digraph {\nnode [shape=box]\n")
        file.writelines(f'n{node} [label="{label}"]\n' for node, label in labels.items())
        for node, (_, operands) in network.calls.items():
            file.writelines(f"n{operand} -> n{node}\n" for operand in operands if operand in labels)
        file.write("}\n")
