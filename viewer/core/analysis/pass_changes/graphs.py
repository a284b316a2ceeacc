"""The difference between a function's graphs before and after a pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from viewer.core.model.pass_dumps import DumpedGraph, DumpedOperation, DumpedTensor, GraphLevel


@dataclass(frozen=True, eq=False)
class GraphDifference:
    """All by magic. An operation has changed if any of its fields has, or any of its operands'."""

    added: dict[int, DumpedOperation] = field(default_factory=dict)
    removed: dict[int, DumpedOperation] = field(default_factory=dict)
    changed: dict[int, tuple[DumpedOperation, DumpedOperation]] = field(default_factory=dict)
    is_reordered: bool = False
    """The order of a block graph is its schedule. That of any other means nothing, and is not compared."""
    is_lowered: bool = False
    """The graph is of another level now, so no operation is the same."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed or self.is_reordered)


def graph_difference(before: DumpedGraph, after: DumpedGraph) -> GraphDifference:
    old, new = before.operations, after.operations
    if before is after:
        return GraphDifference()
    if before.level is not after.level:
        return GraphDifference(new, old, is_lowered=True)
    kept = [magic for magic in new if magic in old]
    return GraphDifference(
        added={magic: new[magic] for magic in new if magic not in old},
        removed={magic: old[magic] for magic in old if magic not in new},
        changed={magic: (old[magic], new[magic]) for magic in kept if old[magic] != new[magic]},
        is_reordered=after.level is GraphLevel.BLOCK and kept != [magic for magic in old if magic in new],
    )


@dataclass(frozen=True)
class PassScene:
    """A function's graph as a pass left it, with what that pass did."""

    graph: DumpedGraph
    before: DumpedGraph | None = None
    difference: GraphDifference = field(default_factory=GraphDifference, compare=False)

    @property
    def ghosts(self) -> dict[int, DumpedOperation]:
        """What the pass removed, unless that is a whole graph of another level."""
        return {} if self.difference.is_lowered else self.difference.removed

    def operation(self, magic: int | None) -> DumpedOperation | None:
        return None if magic is None else self.graph.operations.get(magic) or self.difference.removed.get(magic)


class FieldChange(NamedTuple):
    """A field, under the dump's own name, with its two values. None stands for an absent one."""

    name: str
    before: Any
    after: Any
    operand: DumpedTensor | None = None
    """The tensor whose field it is, if it is not the operation's own."""


def field_changes(before: DumpedOperation, after: DumpedOperation) -> list[FieldChange]:
    changes = [FieldChange("opcode", before.opcode, after.opcode)] if before.opcode != after.opcode else []
    for name, old, new in (("inputs", before.inputs, after.inputs), ("outputs", before.outputs, after.outputs)):
        old_magics, new_magics = [tensor.magic for tensor in old], [tensor.magic for tensor in new]
        changes += [FieldChange(name, old_magics, new_magics)] if old_magics != new_magics else []
    changes += _between(msgspec.json.decode(before.record), msgspec.json.decode(after.record))
    earlier = {tensor.magic: tensor for tensor in (*before.inputs, *before.outputs)}
    for tensor in dict.fromkeys((*after.inputs, *after.outputs)):
        if tensor.magic in earlier:
            records = msgspec.json.decode(earlier[tensor.magic].record), msgspec.json.decode(tensor.record)
            changes += [change._replace(operand=tensor) for change in _between(*records)]
    return changes


def _between(before: dict[str, Any], after: dict[str, Any], prefix: str = "") -> Iterator[FieldChange]:
    for key in sorted(before.keys() | after.keys()):
        old, new = before.get(key), after.get(key)
        if old != new and not prefix and all(isinstance(value, dict | None) for value in (old, new)):
            yield from _between(old or {}, new or {}, f"{key}.")
        elif old != new:
            yield FieldChange(prefix + key, old, new)
