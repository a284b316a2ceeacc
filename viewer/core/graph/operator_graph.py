"""The operators inside a task's subgraph, and the tensors that enter and leave it."""

from collections.abc import Hashable
from pathlib import PureWindowsPath

from viewer.core.analysis.kernels.bounds import component_of
from viewer.core.analysis.lookup.touches import TensorKey, key_of
from viewer.core.analysis.pipes.length import estimated_cycles
from viewer.core.graph.diagram import Diagram, DiagramOptions, Edge, InnerOperator, InnerTensor, Node, NodeKind
from viewer.core.graph.nodes import more_node
from viewer.core.messages import _, in_a_row, ngettext
from viewer.core.model.part import Part
from viewer.core.model.program import DEVICE_MEMORY, Leaf, Operator, Tensor

_MOST_OPERATORS = 150


def tensor_text(tensor: Tensor) -> str:
    return " ".join(filter(None, ["×".join(map(str, tensor.shape)) or _("scalar"), tensor.dtype, tensor.memory]))


def outer_tensors(part: Part, task: int) -> dict[int, tuple[TensorKey, Tensor]]:
    """This task's own operands, by the magics that stand for them in its leaf."""
    program, calls = part.program, part.calls
    if not (program and calls and (call := program.call(task)) and (leaf := program.leaf(task))):
        return {}
    if len(leaf.boundary) != len(call.operands):
        return {}
    keys = (key_of(program, call, tensor, int(calls.instance[task])) for tensor in call.operands)
    return dict(zip(leaf.boundary, zip(keys, call.operands, strict=True), strict=True))


def operator_graph(part: Part, task: int, leaf: Leaf, options: DiagramOptions) -> Diagram:
    operators = [(place, op) for place, op in enumerate(leaf.operators) if op.inputs or op.outputs]
    shown, outer = operators[: options.room("more", _MOST_OPERATORS)], outer_tensors(part, task)
    cycles, syncs = estimated_cycles(part, task), len(leaf.operators) - len(operators)
    caption = ngettext(
        "{count:,} operator, {cycles:,} cycles by the compiler's estimate.",
        "{count:,} operators, {cycles:,} cycles by the compiler's estimate.",
        len(operators),
    )
    if cycles is None:
        caption = ngettext("{count:,} operator.", "{count:,} operators.", len(operators))
    diagram = Diagram(caption.format(count=len(operators), cycles=cycles), note=_("size shows estimated cycles"))
    if syncs:
        left_out = ngettext(
            "Not drawn: {count:,} synchronisation step.", "Not drawn: {count:,} synchronisation steps.", syncs
        )
        diagram.caption = in_a_row(diagram.caption, left_out.format(count=syncs))

    def described(tensor: Tensor) -> tuple[InnerTensor | TensorKey, str, str]:
        if tensor.magic in outer:
            key, operand = outer[tensor.magic]
            return key, key.name, tensor_text(operand)
        return InnerTensor(tensor.magic), tensor.name or f"tensor {tensor.magic}", tensor_text(tensor)

    def end_for(tensor: Tensor, side: str) -> Hashable:
        item, *lines = described(tensor)
        diagram.add(Node((side, item), NodeKind.TENSOR, tuple(lines), item=item))
        return side, item

    def connect(source: Hashable, target: Hashable, tensor: Tensor) -> None:
        item, name, text = described(tensor)
        diagram.add_edge(
            Edge(source, target, item=item, tooltip=_("Data: {name}, {tensor}").format(name=name, tensor=text))
        )

    writers: dict[int, list[Hashable]] = {}
    for place, operator in shown:
        diagram.add(_operator_node(InnerOperator(place), operator))
        for tensor in operator.outputs:
            writers.setdefault(tensor.magic, []).append(InnerOperator(place))
    read = {tensor.magic for _place, operator in operators for tensor in operator.inputs}
    for place, operator in shown:
        node = InnerOperator(place)
        for tensor in operator.inputs:
            earlier = [writer for writer in writers.get(tensor.magic, ()) if writer != node]
            for source in earlier or [end_for(tensor, "in")]:
                connect(source, node, tensor)
        for tensor in operator.outputs:
            if tensor.magic not in read:
                connect(node, end_for(tensor, "out"), tensor)
    if len(shown) < len(operators):
        diagram.add(more_node("more", len(operators) - len(shown)))
    return diagram


def piece_worked_on(operator: Operator) -> Tensor | None:
    """An operator's result; but of a copy out, the tile that it copies, since the result is the whole tensor."""
    on_chip = (tensor for tensor in (*operator.outputs, *operator.inputs) if tensor.memory != DEVICE_MEMORY)
    return next(on_chip, None) or next(iter(operator.outputs), None)


def _operator_node(item: InnerOperator, operator: Operator) -> Node:
    piece = piece_worked_on(operator)
    line = PureWindowsPath(operator.source).name
    cycles = _("{count:,} cyc").format(count=operator.latency)
    lines = operator.opcode, tensor_text(piece) if piece else "", cycles, line
    return Node(item, NodeKind.OPERATOR, lines, component=component_of(operator), item=item, time=operator.latency)
