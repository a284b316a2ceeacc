"""The operators inside a task's subgraph, and the tensors that enter and leave it."""

from viewer.core import units
from viewer.core.analysis.bounds import component_of
from viewer.core.graph.diagram import Diagram, DiagramOptions, Node, NodeKind
from viewer.core.graph.nodes import more_node
from viewer.core.model.program import Leaf, Operator, Tensor

_MOST_OPERATORS = 150


def tensor_text(tensor: Tensor) -> str:
    return " ".join(filter(None, ["×".join(map(str, tensor.shape)) or "scalar", tensor.dtype, tensor.memory]))


def operator_graph(leaf: Leaf, options: DiagramOptions) -> Diagram:
    operators = [operator for operator in leaf.operators if operator.inputs or operator.outputs]
    shown = operators[: options.room("more", _MOST_OPERATORS)]
    cycles, syncs = sum(operator.latency for operator in leaf.operators), len(leaf.operators) - len(operators)
    diagram = Diagram(f"{units.counted(len(operators), 'operator')}, {cycles:,} cycles by the compiler's estimate.")
    if syncs:
        diagram.caption += f" Not drawn: {units.counted(syncs, 'synchronisation step')}."

    writers: dict[int, list[tuple[str, int]]] = {}
    for place, operator in enumerate(shown):
        diagram.add(_operator_node(("op", place), operator))
        for tensor in operator.outputs:
            writers.setdefault(tensor.magic, []).append(("op", place))
    read = {tensor.magic for operator in operators for tensor in operator.inputs}
    for place, operator in enumerate(shown):
        for tensor in operator.inputs:
            earlier = [writer for writer in writers.get(tensor.magic, ()) if writer != ("op", place)]
            for source in earlier or [_add_tensor(diagram, tensor)]:
                diagram.connect(source, ("op", place))
        for tensor in operator.outputs:
            if tensor.magic not in read:
                diagram.connect(("op", place), _add_tensor(diagram, tensor))
    if len(shown) < len(operators):
        diagram.add(more_node("more", len(operators) - len(shown)))
    return diagram


def _operator_node(node_id: tuple[str, int], operator: Operator) -> Node:
    result = tensor_text(operator.outputs[0]) if operator.outputs else ""
    cost = " · ".join(filter(None, [f"{operator.latency:,} cyc", operator.source]))
    operands = [
        f"{side} {tensor.name or tensor.magic}: {tensor_text(tensor)}"
        for side, tensors in (("in", operator.inputs), ("out", operator.outputs))
        for tensor in tensors
    ]
    tooltip = "\n".join([f"{operator.opcode} (op {operator.magic})", cost, *operands])
    return Node(
        node_id, NodeKind.OPERATOR, (operator.opcode, result, cost), component=component_of(operator), tooltip=tooltip
    )


def _add_tensor(diagram: Diagram, tensor: Tensor) -> tuple[str, int]:
    node_id = "tensor", tensor.magic
    diagram.add(Node(node_id, NodeKind.TENSOR, (tensor.name or f"tensor {tensor.magic}", tensor_text(tensor))))
    return node_id
