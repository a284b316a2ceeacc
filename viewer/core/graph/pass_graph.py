"""A function's graph after a compiler pass, with what the pass added, removed and changed."""

from collections import deque
from collections.abc import Collection, Hashable, Iterator, Sequence
from enum import Enum
from itertools import chain
from pathlib import PureWindowsPath

from viewer.core.analysis.pass_changes.graphs import PassScene
from viewer.core.graph.diagram import Diagram, Edge, EdgeKind, Node, NodeKind
from viewer.core.messages import N_, _
from viewer.core.model.pass_dumps import Attached, DumpedGraph, DumpedOperation, DumpedTensor
from viewer.core.model.program import DEVICE_MEMORY
from viewer.core.progress import checkpoint

MOST_DRAWN_WHOLE = 400
"""Of a function with more operations, only those around one are drawn."""
_MOST_DRAWN_AROUND, _MOST_WRITERS = 120, 32

Stack = tuple[list[int], list[int]]
"""The flags and allocations that stand before an operation, and those that stand after it."""


class PassMark(Enum):
    """What a pass did to an operation: a sign for its card, and the same in words."""

    ADDED = "+", N_("Added by this pass")
    REMOVED = "\u2212", N_("Removed by this pass")
    CHANGED = "~", N_("Changed by this pass")


def marks_of(scene: PassScene) -> dict[int, PassMark]:
    return {
        **dict.fromkeys(scene.difference.added, PassMark.ADDED),
        **dict.fromkeys(scene.ghosts, PassMark.REMOVED),
        **dict.fromkeys(scene.difference.changed, PassMark.CHANGED),
    }


def dumped_tensor_text(tensor: DumpedTensor) -> str:
    return " ".join(filter(None, ["×".join(map(str, tensor.shape)), tensor.dtype, tensor.memory]))


def dumped_tensor_name(tensor: DumpedTensor) -> str:
    return tensor.name or f"tensor {tensor.magic}"


def scene_diagram(scene: PassScene, around: int | None = None) -> tuple[Diagram, dict[int, Stack]]:
    """An operation's node has its magic for an id. One that moves no data has no edges, and is stacked on another."""
    marks, operations = marks_of(scene), scene.graph.operations | scene.ghosts
    flows = list(_flows(scene.graph))
    earlier = list(_flows(scene.before)) if scene.before and not scene.difference.is_lowered else []
    stacks = _stacks(scene.graph, scene.graph.operations, operations)
    for magic, (above, below) in _stacks(scene.before, scene.ghosts, operations).items() if scene.before else ():
        stacks[magic] = (stacks.get(magic, ([], []))[0] + above, stacks.get(magic, ([], []))[1] + below)
    shown: Collection[int] = operations
    if len(scene.graph.operations) > MOST_DRAWN_WHOLE:
        starts = [around] if around in operations and around is not None else marks or operations
        shown = _nearest(starts, [*flows, *earlier], stacks)
    stacks = {
        magic: ([each for each in above if each in shown], [each for each in below if each in shown])
        for magic, (above, below) in stacks.items()
        if magic in shown
    }

    diagram = Diagram(may_fold=False)
    for magic in shown:
        diagram.add(_node(scene, operations[magic], marks.get(magic)))
    for kind, edges in ((EdgeKind.ABSENT, earlier), (EdgeKind.RECORDED, flows)):
        for source, target, tensor in edges:
            if all(end in shown for end in (source, target) if isinstance(end, int)):
                _connect(diagram, source, target, tensor, kind)
    if len(shown) < len(operations):
        message = _("{count:,} of {total:,} operations are drawn. Select one to draw those around it.")
        diagram.caption, diagram.needs_caption = message.format(count=len(shown), total=len(operations)), True
    return diagram, stacks


def _flows(graph: DumpedGraph) -> Iterator[tuple[Hashable, Hashable, DumpedTensor]]:
    """From each tensor's writers to its readers. One that enters or leaves the function stands in for the other end."""
    checkpoint()
    operations = [operation for operation in graph.operations.values() if not operation.attached]
    read = {tensor.magic for operation in operations for tensor in operation.inputs}
    writers: dict[int, list[Hashable]] = {}
    for operation in operations:
        for tensor in operation.outputs:
            writers.setdefault(tensor.magic, []).append(operation.magic)
    most = None if len(operations) <= MOST_DRAWN_WHOLE else _MOST_WRITERS
    for operation in operations:
        for tensor in operation.inputs:
            others = [writer for writer in writers.get(tensor.magic, [])[:most] if writer != operation.magic]
            yield from ((source, operation.magic, tensor) for source in others or [("in", tensor.magic)])
        results = (tensor for tensor in operation.outputs if tensor.magic not in read)
        yield from ((operation.magic, ("out", tensor.magic), tensor) for tensor in results)


def _stacks(graph: DumpedGraph, wanted: Collection[int], drawn: Collection[int]) -> dict[int, Stack]:
    """Where each wanted flag or allocation stands: on the operation that it is next to, or that it allocates for."""
    carriers = [each for each in graph.operations.values() if not each.attached and each.magic in drawn]
    first_writers = {tensor.magic: each.magic for each in reversed(carriers) for tensor in each.outputs}
    stacks: dict[int, Stack] = {}
    passed = 0
    for operation in graph.operations.values() if carriers else ():
        if passed < len(carriers) and operation is carriers[passed]:
            passed += 1
        elif operation.attached and operation.magic in wanted:
            writer = first_writers.get(operation.outputs[0].magic) if operation.outputs else None
            is_after = passed == len(carriers) or (passed > 0 and operation.attached is Attached.AFTER_PREVIOUS)
            carrier, side = (carriers[passed - is_after].magic, is_after) if writer is None else (writer, False)
            stacks.setdefault(carrier, ([], []))[side].append(operation.magic)
    return stacks


def _nearest(
    starts: Collection[int], flows: Sequence[tuple[Hashable, Hashable, DumpedTensor]], stacks: dict[int, Stack]
) -> dict[int, None]:
    """The operations around the first of `starts`, then around the next, for as long as there is room."""
    pairs = [(source, target) for source, target, _tensor in flows]
    pairs += [(carrier, magic) for carrier, stack in stacks.items() for magic in chain(*stack)]
    neighbours: dict[int, list[int]] = {}
    for one, other in pairs:
        if isinstance(one, int) and isinstance(other, int):
            neighbours.setdefault(one, []).append(other)
            neighbours.setdefault(other, []).append(one)
    found: dict[int, None] = {}
    for start in starts:
        waiting = deque([start])
        while waiting and len(found) < _MOST_DRAWN_AROUND:
            if (magic := waiting.popleft()) not in found:
                found[magic] = None
                waiting += neighbours.get(magic, ())
    return found


def _node(scene: PassScene, operation: DumpedOperation, mark: PassMark | None) -> Node:
    name = " ".join(filter(None, [mark.value[0] if mark else "", operation.opcode, operation.pipes]))
    operands = (*operation.outputs, *operation.inputs)
    piece = next((tensor for tensor in operands if tensor.memory != DEVICE_MEMORY), operands[0] if operands else None)
    last = PureWindowsPath(operation.source).name
    if mark is PassMark.CHANGED and (was := scene.difference.changed[operation.magic][0].opcode) != operation.opcode:
        last = _("was {opcode}").format(opcode=was)
    lines = (name,) if operation.attached else (name, dumped_tensor_text(piece) if piece else "", last)
    hint = (f"{operation.opcode} {operation.magic}", operation.pipes, *lines[1:], _(mark.value[1]) if mark else "")
    return Node(operation.magic, NodeKind.OPERATOR, lines, tooltip="\n".join(filter(None, hint)))


def _connect(diagram: Diagram, source: Hashable, target: Hashable, tensor: DumpedTensor, kind: EdgeKind) -> None:
    name, text = dumped_tensor_name(tensor), dumped_tensor_text(tensor)
    for end in (source, target):
        if not isinstance(end, int):
            diagram.nodes[end] = Node(end, NodeKind.TENSOR, (name[:16],), tooltip=f"{name}\n{text}")
    hint = _("Data: {name}, {tensor}") if kind is EdgeKind.RECORDED else _("Removed by this pass: {name}, {tensor}")
    diagram.add_edge(Edge(source, target, kind, tooltip=hint.format(name=name, tensor=text)))
